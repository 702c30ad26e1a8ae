// What locks and members share: a stream that is renewed, and opened again when it fails.

import type { ClientDuplexStream } from "@grpc/grpc-js";
import { isTransient, type Gateways } from "./gateways.js";
import type { Duration__Output as Duration } from "./gen/google/protobuf/Duration.js";
import type { CoordinationClient } from "./gen/zkgate/v1/Coordination.js";

/** Monotonic microseconds. A request's id is its send time, so a response dates itself. */
export const now = () => Math.floor(performance.now() * 1000);
export const micros = (d: Duration | null) => (d ? Number(d.seconds) * 1e6 + d.nanos / 1e3 : 0);
export const duration = (ms: number) => ({
  seconds: Math.floor(ms / 1e3),
  nanos: (ms % 1e3) * 1e6,
});

type Response = { requestId: string; lease: Duration | null; draining: boolean };

interface Protocol<Q, R> {
  call(client: CoordinationClient): ClientDuplexStream<Q, R>;
  opening(): Q;
  renewal: Q;
  last: Q;
  /** There are no more streams once it returns false. */
  handle(response: R): boolean;
}

export class LeasedStream<Q, R extends Response> {
  /** Rejects if the gateway refuses. */
  readonly ended: Promise<void>;
  #call?: ClientDuplexStream<Q, R>;
  #timer?: NodeJS.Timeout;
  #closing = false;
  #sent = 0;
  #answered = 0;

  constructor(
    gateways: Gateways,
    private leaseMs: number,
    private protocol: Protocol<Q, R>,
  ) {
    this.ended = this.#run(gateways);
  }

  /** Between streams the request is lost, so `opening` must say the same. */
  send(request: Q): void {
    const call = this.#call;
    if (!call || this.#closing) return;
    this.#sent = Math.max(this.#sent + 1, now());
    call.write({ ...request, id: this.#sent });
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      if (this.#answered < this.#sent || this.#closing) call.cancel();
      else this.send(this.protocol.renewal);
    }, this.leaseMs / 4);
  }

  /** Sends the last request and waits for the answer. If none comes the lease runs out. */
  async close(): Promise<void> {
    this.send(this.protocol.last);
    this.#closing = true;
    this.#call?.end();
    await this.ended.catch(() => {});
  }

  async #run(gateways: Gateways): Promise<void> {
    while (!this.#closing) {
      const client = gateways.current;
      const call = (this.#call = this.protocol.call(client));
      call.on("error", () => {}); // Cancelling raises one more, which would end the process.
      let why: unknown = "the gateway is stopping";
      try {
        this.send(this.protocol.opening());
        for await (const response of call as AsyncIterable<R>) {
          if (!this.protocol.handle(response)) return;
          if (response.draining && !this.#closing) break;
          this.#answered = Number(response.requestId);
          if (response.lease && micros(response.lease) / 1000 < this.leaseMs) {
            this.leaseMs = micros(response.lease) / 1000;
            this.send(this.protocol.renewal);
          }
        }
      } catch (error) {
        if (!isTransient(error)) throw error;
        why = error;
      } finally {
        clearTimeout(this.#timer);
        this.#call = undefined;
        call.cancel();
      }
      if (!this.#closing) await gateways.moveOn(client, why);
    }
  }
}
