// Being a member of a service, and watching who is.

import { randomInt } from "node:crypto";
import { isTransient, type Gateways } from "./gateways.js";
import type { Member } from "./gen/zkgate/v1/Member.js";
import type { RegisterRequest } from "./gen/zkgate/v1/RegisterRequest.js";
import type { RegisterResponse__Output as RegisterResponse } from "./gen/zkgate/v1/RegisterResponse.js";
import type { WatchMembersResponse__Output as View } from "./gen/zkgate/v1/WatchMembersResponse.js";
import { duration, LeasedStream } from "./leased.js";

/** Keeps the member in the service while `serve` runs. `drain` asks for no new work. */
export async function withMember(
  gateways: Gateways,
  service: string,
  member: Member,
  { leaseMs = 10_000 },
  serve: (drain: () => void) => Promise<void>,
): Promise<void> {
  let resumeToken: Buffer | undefined, onJoined: () => void;
  const instance = randomInt(1, 2 ** 32);
  const joined = new Promise<void>((resolve) => (onJoined = resolve));
  const stream = new LeasedStream<RegisterRequest, RegisterResponse>(gateways, leaseMs, {
    call: (client) => client.Register(),
    opening: () => ({ join: { service, member, lease: duration(leaseMs), resumeToken, instance } }),
    renewal: { renew: {} },
    last: { leave: {} },
    handle(response) {
      if (response.resumeToken.length > 0) resumeToken = response.resumeToken;
      onJoined();
      const replaced = response.state === "REGISTRATION_STATE_REPLACED";
      if (replaced) console.warn(`zkgate: a newer member has replaced ${response.memberId}`);
      return !replaced;
    },
  });
  try {
    await Promise.race([joined, stream.ended]);
    stream.ended.catch((refusal) => console.warn(`zkgate: the member is gone: ${refusal}`));
    await serve(() => {
      member = { ...member, status: "MEMBER_STATUS_DRAINING" };
      stream.send({ update: { member } });
    });
  } finally {
    await stream.close();
  }
}

/** Yields the whole list on each change and heartbeat, marked stale when it may be behind. */
export async function* watch(gateways: Gateways, service: string): AsyncGenerator<View> {
  let last: View | undefined;
  for (;;) {
    const client = gateways.current;
    const call = client.WatchMembers({ service, minRevision: last?.revision });
    call.on("error", () => {}); // Cancelling raises one more, which would end the process.
    let why: unknown;
    try {
      for await (last of call as AsyncIterable<View>) yield last;
    } catch (error) {
      if (!isTransient(error)) throw error;
      why = error;
    } finally {
      call.cancel();
    }
    if (last && !last.stale) yield (last = { ...last, stale: true });
    await gateways.moveOn(client, why);
  }
}
