"""A leased lock that outlives its gateway, and knows by its own clock when to stop."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from gateways import Gateways, log
from leased import LeasedStream
from zkgate.v1 import coordination_pb2 as pb


class LockLost(Exception):
    """The lock may be someone else's by now."""


class Lock:
    fencing_token = 0  # Pass it to whatever the lock protects.
    stop_by_ns = 0  # By time.monotonic_ns().
    ended = False

    def check(self) -> None:
        """Call it before each step of work. It reads the clock, so it is right after a pause."""
        if self.ended or time.monotonic_ns() >= self.stop_by_ns:
            raise LockLost


@contextmanager
def hold(gateways: Gateways, name: str, lease: float = 10.0) -> Iterator[Lock]:
    """Waits in line for the lock, and holds it for the `with` block."""
    lock = Lock()
    acquire = pb.LockRequest.Acquire(name=name, lease=timedelta(seconds=lease))
    stream = LeasedStream[pb.LockRequest, pb.LockResponse](gateways, "Lock", lease)

    def handle(response: pb.LockResponse) -> bool:
        acquire.resume_token = response.resume_token  # Empty in LOST: a waiter queues again.
        now = time.monotonic_ns()
        stop_by = response.request_id + response.valid_for.ToNanoseconds()
        held = response.state == pb.LOCK_STATE_HELD and not response.revoked and now < stop_by
        if stream.ready.done():
            lock.stop_by_ns = stop_by if held and now < lock.stop_by_ns else 0  # A loss is final.
            return response.state != pb.LOCK_STATE_LOST
        if held:
            lock.fencing_token, lock.stop_by_ns = response.fencing_token, stop_by
            stream.ready.set_result(None)
        return True

    dropped = False
    stream.start(lambda: pb.LockRequest(acquire=acquire), handle)
    try:
        stream.ready.result()
        yield lock
        lock.check()
    except GeneratorExit:
        dropped = True
        log.warning("zkgate: lock %r was dropped while held, and goes when its lease ends", name)
        raise
    finally:
        lock.ended = True
        if dropped:
            stream.abandon()
        else:
            stream.close(pb.LockRequest(release={}))
