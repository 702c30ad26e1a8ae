"""Prints a service's members as they change."""

import sys

from gateways import Gateways
from members import watch
from zkgate.v1.coordination_pb2 import MemberStatus

if len(sys.argv) != 3:
    sys.exit("usage: watcher.py GATEWAYS SERVICE")

for view in watch(Gateways(sys.argv[1]), sys.argv[2]):
    members = [f"{m.address}:{m.port}={MemberStatus.Name(m.status)}" for m in view.members]
    print("stale:" if view.stale else "members:", *members, flush=True)
