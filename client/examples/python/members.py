"""Being a member of a service, and watching who is."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

import grpc

from gateways import Gateways, is_transient, log
from leased import LeasedStream
from zkgate.v1 import coordination_pb2 as pb


@contextmanager
def register(
    gateways: Gateways, service: str, member: pb.Member, lease: float = 10.0
) -> Iterator[Callable[[], None]]:
    """Keeps the member in the service for the `with` block. Call the result to drain it."""
    join = pb.RegisterRequest.Join(service=service, member=member, lease=timedelta(seconds=lease))
    join.instance = 1 + secrets.randbits(31)
    stream = LeasedStream[pb.RegisterRequest, pb.RegisterResponse](gateways, "Register", lease)

    def handle(response: pb.RegisterResponse) -> bool:
        join.resume_token = response.resume_token or join.resume_token
        replaced = response.state == pb.REGISTRATION_STATE_REPLACED
        if replaced:
            log.warning("zkgate: a newer member has replaced %r", response.member_id)
        if not stream.ready.done():
            stream.ready.set_result(None)
        return not replaced

    def drain() -> None:
        join.member.status = pb.MEMBER_STATUS_DRAINING
        stream.send(pb.RegisterRequest(update={"member": join.member}))

    stream.start(lambda: pb.RegisterRequest(join=join), handle)
    try:
        stream.ready.result()
        yield drain
    finally:
        stream.close(pb.RegisterRequest(leave={}))


def watch(gateways: Gateways, service: str) -> Iterator[pb.WatchMembersResponse]:
    """Yields the whole list on each change and heartbeat, marked stale when it may be behind."""
    last = None
    while True:
        stub = gateways.current
        revision = last.revision if last else 0
        call = stub.WatchMembers(pb.WatchMembersRequest(service=service, min_revision=revision))
        try:
            for last in call:
                yield last
        except grpc.RpcError as error:
            if not is_transient(error):
                raise
        finally:
            call.cancel()
        if last and not last.stale:
            last = pb.WatchMembersResponse(members=last.members, revision=last.revision, stale=True)
            yield last
        gateways.move_on(stub, call.details())
