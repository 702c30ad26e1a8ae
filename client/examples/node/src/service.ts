// Is a member of a service until it is stopped, and drains before it leaves.

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Gateways } from "./gateways.js";
import { withMember } from "./members.js";

if (process.argv.length !== 6) throw new Error("usage: service.js GATEWAYS SERVICE HOST PORT");
const [addresses, service, address, port] = process.argv.slice(2);

const member = { id: `${address}:${port}`, address, port: Number(port) };
await withMember(new Gateways(addresses), service, member, {}, async (drain) => {
  const stopped = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  const server = setInterval(() => {}, 60_000); // Serve here.
  console.log("registered");
  await stopped;
  drain();
  await sleep(2000); // Finish the requests that were on their way.
  clearInterval(server);
});
