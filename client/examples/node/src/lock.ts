// A leased lock that outlives its gateway, and knows by its own clock when to stop.

import type { Gateways } from "./gateways.js";
import type { LockRequest } from "./gen/zkgate/v1/LockRequest.js";
import type { LockResponse__Output as LockResponse } from "./gen/zkgate/v1/LockResponse.js";
import { duration, LeasedStream, micros, now } from "./leased.js";

/** The lock may be someone else's by now. */
export class LockLost extends Error {
  message = "the lock was lost";
}

export interface Lock {
  /** Pass it to whatever the lock protects. */
  fencingToken: bigint;
  /** Aborted when the lock is lost, or when the caller's signal is. */
  signal: AbortSignal;
  /** Call it before each step of work. It reads the clock, so it is right before timers have run. */
  check(): void;
}

/** Waits in line for the lock, and holds it while `work` runs. */
export async function withLock<T>(
  gateways: Gateways,
  name: string,
  { leaseMs = 10_000, signal }: { leaseMs?: number; signal?: AbortSignal },
  work: (lock: Lock) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const stop = new AbortController();
  const lose = () => stop.abort(new LockLost());
  const abort = () => stop.abort(signal?.reason);
  let resumeToken: Buffer | undefined, expiry: NodeJS.Timeout | undefined;
  let stopBy = Infinity; // Until the grant.
  let grant: (token: bigint) => void;
  const granted = new Promise<bigint>((resolve, reject) => {
    grant = resolve;
    stop.signal.addEventListener("abort", () => reject(stop.signal.reason));
  });
  const check = () => {
    if (now() >= stopBy) lose();
    stop.signal.throwIfAborted();
  };

  const stream = new LeasedStream<LockRequest, LockResponse>(gateways, leaseMs, {
    call: (client) => client.Lock(),
    opening: () => ({ acquire: { name, lease: duration(leaseMs), resumeToken } }),
    renewal: { renew: {} },
    last: { release: {} },
    handle(response) {
      resumeToken = response.resumeToken; // Empty in LOST: a waiter queues again.
      const until = Number(response.requestId) + micros(response.validFor);
      if (
        response.state === "LOCK_STATE_HELD" &&
        !response.revoked &&
        now() < Math.min(until, stopBy)
      ) {
        stopBy = until;
        clearTimeout(expiry);
        expiry = setTimeout(lose, (stopBy - now()) / 1000);
        grant(BigInt(response.fencingToken));
      } else if (stopBy !== Infinity) {
        lose();
        return response.state !== "LOCK_STATE_LOST";
      }
      return true;
    },
  });
  stream.ended.catch((refusal) => stop.abort(refusal));
  signal?.addEventListener("abort", abort);
  try {
    const result = await work({ fencingToken: await granted, signal: stop.signal, check });
    check();
    return result;
  } finally {
    lose();
    signal?.removeEventListener("abort", abort);
    await stream.close();
    clearTimeout(expiry);
  }
}
