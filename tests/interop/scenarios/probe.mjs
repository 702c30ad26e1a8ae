// The probe that languages.h describes. Each generator yields when a step's timed part ended.

import { EventEmitter, on } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Gateways } from "../../../client/examples/node/dist/gateways.js";
import { now } from "../../../client/examples/node/dist/leased.js";
import { withLock } from "../../../client/examples/node/dist/lock.js";
import { watch, withMember } from "../../../client/examples/node/dist/members.js";

const [address, mode, name] = process.argv.slice(2);
const gateways = new Gateways(address);
const input = createInterface({ input: process.stdin })[Symbol.asyncIterator]();

async function until(iterator, condition) {
  for (;;) {
    const { value } = await iterator.next();
    if (condition(value)) return value;
  }
}

const modes = {
  drop() {
    const work = async () => {
      globalThis.gc();
      console.log("held");
      await input.next();
      throw new Error("the work has failed");
    };
    // Nothing keeps the promise.
    return new Promise((resolve) => void withLock(gateways, name, {}, work).catch(resolve));
  },
  async *count() {
    for (;;) {
      await withLock(gateways, "counter", {}, async () => {
        const value = Number(readFileSync(name));
        await sleep(1);
        writeFileSync(name, String(value + 1));
      });
      yield now();
    }
  },
  async *lock() {
    for (;;) {
      await withLock(gateways, name, {}, async () => {});
      yield now();
    }
  },
  async *stream() {
    const call = gateways.current.Lock();
    const responses = call[Symbol.asyncIterator]();
    for (let id = 1; ; ) {
      call.write({ id: id++, acquire: { name, lease: { seconds: 10 } } });
      await until(responses, (response) => response.state === "LOCK_STATE_HELD");
      call.write({ id: id++, release: {} });
      await until(responses, (response) => response.state === "LOCK_STATE_RELEASED");
      yield now();
    }
  },
  async *join() {
    const lists = new EventEmitter();
    const sightings = on(lists, "list");
    const seen = async (members) => (await until(sightings, ([size]) => size === members))[1];
    void (async () => {
      for await (const view of watch(new Gateways(address), name))
        lists.emit("list", view.members.length, now());
    })();
    await seen(0);
    for (let end; ; yield end) {
      const member = { id: "host:80", address: "host", port: 80 };
      await withMember(gateways, name, member, {}, async () => (end = await seen(1)));
      await seen(0);
    }
  },
};

const steps = await modes[mode]();
for await (const line of input) {
  const times = [];
  while (times.length < Number(line)) {
    const start = now();
    times.push((await steps.next()).value - start);
  }
  console.log(times.join(" "));
}
