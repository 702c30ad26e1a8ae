// Prints a service's members as they change.

import { Gateways } from "./gateways.js";
import { watch } from "./members.js";

if (process.argv.length !== 4) throw new Error("usage: watcher.js GATEWAYS SERVICE");

for await (const view of watch(new Gateways(process.argv[2]), process.argv[3])) {
  const members = view.members.map((m) => `${m.address}:${m.port}=${m.status}`);
  console.log(view.stale ? "stale:" : "members:", ...members);
}
