"""What locks and members share: a stream that is renewed, and opened again when it fails."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

import grpc

from gateways import Gateways, is_transient
from zkgate.v1 import coordination_pb2 as pb

Request = TypeVar("Request", pb.LockRequest, pb.RegisterRequest)
Response = TypeVar("Response", pb.LockResponse, pb.RegisterResponse)


class LeasedStream(Generic[Request, Response]):
    """A request's id is its send time by time.monotonic_ns(), so a response dates itself."""

    def __init__(self, gateways: Gateways, method: str, lease: float) -> None:
        self.ready = Future[None]()  # The handler sets it, unless the gateway refuses first.
        self._gateways, self._method = gateways, method
        self._tick_ns = int(lease * 1e9) // 4
        self._outbox: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._mutex = threading.Lock()
        self._closing = False
        self._ended = threading.Event()

    def start(self, opening: Callable[[], Request], handle: Callable[[Response], bool]) -> None:
        """Each stream begins with `opening()`. There are no more once `handle` returns False."""

        def run() -> None:
            while self._attempt(opening, handle):
                pass
            self._ended.set()

        threading.Thread(target=run, daemon=True).start()

    def send(self, request: Request) -> None:
        """Between streams the request is lost, so `opening` must say the same."""
        with self._mutex:
            self._outbox.put(request)

    def close(self, last: Request) -> None:
        """Sends a last request and waits for the answer. If none comes the lease runs out."""
        with self._mutex:
            self._outbox.put(last)
            self.abandon()
        self._ended.wait(self._tick_ns / 1e9)

    def abandon(self) -> None:
        """Stops renewing. It does not block, so the garbage collector may call it."""
        self._closing = True
        self._outbox.put(None)

    def _attempt(self, opening: Callable[[], Request], handle: Callable[[Response], bool]) -> bool:
        with self._mutex:
            outbox = self._outbox = queue.SimpleQueue()
            if self._closing:
                return False
            first = opening()
        answered = 0

        def requests() -> Iterator[Request]:
            request: Request | None = first
            sent = 0
            while request is not None:
                request.id = sent = max(sent + 1, time.monotonic_ns())
                yield request
                try:
                    request = outbox.get(timeout=self._tick_ns / 1e9)
                except queue.Empty:
                    request = type(first)(renew={})
                    if answered < sent:
                        call.cancel()

        stub = self._gateways.current
        # This frame keeps the call: gRPC cancels one that is collected.
        call: Any = getattr(stub, self._method)(requests())
        why: str | None = "the gateway is stopping"
        try:
            for response in call:
                answered = response.request_id
                if 0 < (granted := response.lease.ToNanoseconds() // 4) < self._tick_ns:
                    self._tick_ns = granted
                    outbox.put(type(first)(renew={}))
                if not handle(response):
                    return False
                if response.draining and not self._closing:
                    break
        except grpc.RpcError as error:
            if not is_transient(error) and not self.ready.done():
                self.ready.set_exception(error)
                return False
            why = error.details()
        finally:
            call.cancel()
            outbox.put(None)
        if not self._closing:
            self._gateways.move_on(stub, why)
        return True
