"""The gateways that a program may use, and which one it is using."""

import logging
import random
import time

import grpc

from zkgate.v1.coordination_pb2_grpc import CoordinationStub

log = logging.getLogger("zkgate")

_OPTIONS = [
    # gRPC's own pause between connection attempts grows to minutes, which would outlast a lease.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    # Pings find a dead link under a watch.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 5_000),
    ("grpc.http2.max_pings_without_data", 0),
    # An address that is listed twice gets two connections.
    ("grpc.use_local_subchannel_pool", 1),
]


def is_transient(error: grpc.RpcError) -> bool:
    """Whether the same call may work later or elsewhere."""
    return error.code().name in {"UNAVAILABLE", "ABORTED", "CANCELLED", "INTERNAL", "UNKNOWN"}


class Gateways:
    def __init__(self, addresses: str) -> None:
        """Takes HOST:PORT, or several with commas between them."""
        channels = [grpc.insecure_channel(a.strip(), _OPTIONS) for a in addresses.split(",")]
        self._stubs = [CoordinationStub(channel) for channel in channels]
        self._quiet_until = 0.0
        self.current = self._stubs[0]

    def move_on(self, failed: CoordinationStub, why: str | None) -> None:
        """Makes the next gateway current, and pauses so that retries do not spin."""
        if time.monotonic() > self._quiet_until:
            self._quiet_until = time.monotonic() + 10
            log.warning("zkgate: trying again: %s", why)
        self.current = self._stubs[(self._stubs.index(failed) + 1) % len(self._stubs)]
        time.sleep(random.uniform(0.05, 0.15))
