"""The probe that languages.h describes. Each generator yields when a step's timed part ended."""

import gc
import itertools
import queue
import sys
import threading
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from kazoo.client import KazooClient

from gateways import Gateways
from lock import hold
from members import register, watch
from zkgate.v1 import coordination_pb2 as pb

address, mode, name = sys.argv[1:]
now = time.monotonic_ns
# The size of each list that a watch got, and when.
sightings = queue.SimpleQueue[tuple[int, int]]()


def seen(members: int) -> int:
    while (sighting := sightings.get())[0] != members:
        pass
    return sighting[1]


def drop() -> Iterator[int]:
    handle = hold(Gateways(address), name)
    handle.__enter__()
    gc.collect()
    print("held", flush=True)
    input()
    del handle
    return iter([])


def count() -> Iterator[int]:
    gateways, file = Gateways(address), Path(name)
    while True:
        with hold(gateways, "counter"):
            value = int(file.read_text())
            time.sleep(0.001)
            file.write_text(str(value + 1))
        yield now()


def lock() -> Iterator[int]:
    gateways = Gateways(address)
    while True:
        with hold(gateways, name):
            pass
        yield now()


def stream() -> Iterator[int]:
    gateways, outbox, ids = (
        Gateways(address),
        queue.SimpleQueue[pb.LockRequest](),
        itertools.count(1),
    )
    call = gateways.current.Lock(iter(outbox.get, None))
    acquire = pb.LockRequest.Acquire(name=name, lease=timedelta(seconds=10))
    while True:
        outbox.put(pb.LockRequest(id=next(ids), acquire=acquire))
        next(r for r in call if r.state == pb.LOCK_STATE_HELD)
        outbox.put(pb.LockRequest(id=next(ids), release={}))
        next(r for r in call if r.state == pb.LOCK_STATE_RELEASED)
        yield now()


def join() -> Iterator[int]:
    def follow() -> None:
        for view in watch(Gateways(address), name):
            sightings.put((len(view.members), now()))

    threading.Thread(target=follow, daemon=True).start()
    gateways = Gateways(address)
    seen(0)
    while True:
        with register(gateways, name, pb.Member(id="host:80", address="host", port=80)):
            end = seen(1)
        seen(0)
        yield end


def kazoo() -> KazooClient:
    client = KazooClient(address)
    client.start()
    client.ensure_path(name)
    return client


def native_lock() -> Iterator[int]:
    mutex = kazoo().Lock(name)
    while True:
        with mutex:
            pass
        yield now()


def native_join() -> Iterator[int]:
    client, watcher = kazoo(), kazoo()

    def on_children(children: list[str]) -> None:
        sightings.put((len([watcher.get(f"{name}/{child}") for child in children]), now()))

    watcher.ChildrenWatch(name, on_children)
    seen(0)
    while True:
        client.create(f"{name}/member", b"host:80", ephemeral=True)
        end = seen(1)
        client.delete(f"{name}/member")
        seen(0)
        yield end


modes = [drop, count, lock, stream, join, native_lock, native_join]
steps = {function.__name__.replace("_", "-"): function for function in modes}[mode]()
for line in sys.stdin:
    times = []
    for _ in range(int(line)):
        start = now()
        times.append((next(steps) - start) // 1000)
    print(*times, flush=True)
