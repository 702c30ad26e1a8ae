// The gateways that a program may use, and which one it is using.

import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { credentials, loadPackageDefinition, status, type ServiceError } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import type { ProtoGrpcType } from "./gen/coordination.js";
import type { CoordinationClient } from "./gen/zkgate/v1/Coordination.js";

// The same options as `npm run generate` has, so that the types are true.
const definition = loadSync("zkgate/v1/coordination.proto", {
  includeDirs: [fileURLToPath(new URL("../../../../proto", import.meta.url))],
  longs: String,
  enums: String,
  defaults: true,
});
const { Coordination } = (loadPackageDefinition(definition) as unknown as ProtoGrpcType).zkgate.v1;

const options = {
  // gRPC's own pause between connection attempts grows to minutes, which would outlast a lease.
  "grpc.initial_reconnect_backoff_ms": 100,
  "grpc.max_reconnect_backoff_ms": 500,
  // Pings find a dead link under a watch.
  "grpc.keepalive_time_ms": 10_000,
  "grpc.keepalive_timeout_ms": 5_000,
  // An address that is listed twice gets two connections.
  "grpc.use_local_subchannel_pool": 1,
};

/** Whether the same call may work later or elsewhere. */
export function isTransient(error: unknown): boolean {
  const { UNAVAILABLE, ABORTED, CANCELLED, INTERNAL, UNKNOWN } = status;
  return [UNAVAILABLE, ABORTED, CANCELLED, INTERNAL, UNKNOWN].includes(
    (error as ServiceError).code,
  );
}

export class Gateways {
  current: CoordinationClient;
  #clients: CoordinationClient[];
  #quietUntil = 0;

  /** Takes HOST:PORT, or several with commas between them. */
  constructor(addresses: string) {
    this.#clients = addresses
      .split(",")
      .map((address) => new Coordination(address.trim(), credentials.createInsecure(), options));
    this.current = this.#clients[0];
  }

  /** Makes the next gateway current, and pauses so that retries do not spin. */
  async moveOn(failed: CoordinationClient, why: unknown): Promise<void> {
    if (Date.now() > this.#quietUntil) {
      this.#quietUntil = Date.now() + 10_000;
      console.warn(`zkgate: trying again: ${why}`);
    }
    this.current = this.#clients[(this.#clients.indexOf(failed) + 1) % this.#clients.length];
    await sleep(50 + Math.random() * 100);
  }
}
