"""Runs Kazoo's recipes for the tests. agent.h describes the protocol."""

import json
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager

from kazoo.client import KazooClient

output_lock = threading.Lock()


class Task:
    """One running recipe."""

    def __init__(self, task_id: str) -> None:
        self.id = task_id
        self.go_on = threading.Semaphore(0)

    def say(self, text: str) -> None:
        with output_lock:
            print(self.id, text, flush=True)

    def pause(self, text: str) -> None:
        self.say(text)
        self.go_on.acquire()

    def hold(self, lock: AbstractContextManager[object]) -> None:
        with lock:
            self.pause("held")


def hold_twice(zk: KazooClient, task: Task, path: str, *patterns: str) -> None:
    lock = zk.Lock(path, "native", patterns)
    task.hold(lock)
    task.pause("released")
    task.hold(lock)


def hold_persistent(zk: KazooClient, task: Task, path: str) -> None:
    lock = zk.Lock(path, "native")
    lock.acquire(ephemeral=False)
    task.pause("held")
    lock.release()


def join_party(zk: KazooClient, task: Task, path: str, identifier: str) -> None:
    party = zk.Party(path, identifier)
    party.join()
    task.pause("joined")
    party.leave()


# What a recipe returns is its last line.
RECIPES: dict[str, Callable[..., object]] = {
    "Lock": lambda zk, task, path, *extra: task.hold(zk.Lock(path, "native", extra)),
    "ReadLock": lambda zk, task, path, *extra: task.hold(zk.ReadLock(path, "native", extra)),
    "WriteLock": lambda zk, task, path, *extra: task.hold(zk.WriteLock(path, "native", extra)),
    "Election": lambda zk, task, path: zk.Election(path, "native").run(task.pause, "held"),
    "Semaphore": lambda zk, task, path: task.hold(zk.Semaphore(path, "native", max_leases=2)),
    "ReusedLock": hold_twice,
    "PersistentLock": hold_persistent,
    "Party": join_party,
    "contenders": lambda zk, _, path: zk.Election(path).contenders(),
    "members": lambda zk, _, path: sorted(zk.Party(path)),
}


def run(zk: KazooClient, task: Task, recipe: str, *arguments: str) -> None:
    try:
        result = RECIPES[recipe](zk, task, *arguments)
    except Exception as error:  # noqa: BLE001 - the test judges it.
        task.say(f"error: {error!r}")
    else:
        task.say("done" if result is None else json.dumps(result))


def main() -> None:
    zk = KazooClient(sys.argv[1], timeout=120)
    zk.start(timeout=30)
    tasks: dict[str, Task] = {}
    for line in sys.stdin:
        task_id, *words = line.split()
        if words:
            task = tasks[task_id] = Task(task_id)
            threading.Thread(target=run, args=(zk, task, *words), daemon=True).start()
        else:
            tasks[task_id].go_on.release()
    zk.stop()


if __name__ == "__main__":
    main()
