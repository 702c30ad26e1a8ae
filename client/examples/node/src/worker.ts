// Works under a lock until it is stopped or the lock is lost.

import { setTimeout as sleep } from "node:timers/promises";
import { Gateways } from "./gateways.js";
import { withLock } from "./lock.js";

if (process.argv.length !== 4) throw new Error("usage: worker.js GATEWAYS LOCK");
const [addresses, name] = process.argv.slice(2);
const stop = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());

try {
  await withLock(new Gateways(addresses), name, { signal: stop.signal }, async (lock) => {
    for (;;) {
      lock.check();
      console.log(`working with token ${lock.fencingToken}`);
      await sleep(100);
    }
  });
} catch (error) {
  if (!stop.signal.aborted) {
    console.error(String(error));
    process.exitCode = 1;
  }
}
