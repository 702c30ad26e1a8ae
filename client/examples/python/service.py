"""Is a member of a service until it is stopped, and drains before it leaves."""

import signal
import sys
import time

from gateways import Gateways
from members import register
from zkgate.v1.coordination_pb2 import Member

if len(sys.argv) != 5:
    sys.exit("usage: service.py GATEWAYS SERVICE HOST PORT")
addresses, service, host, port = sys.argv[1:]
signal.signal(signal.SIGTERM, signal.default_int_handler)

member = Member(id=f"{host}:{port}", address=host, port=int(port))
with register(Gateways(addresses), service, member) as drain:
    try:
        print("registered", flush=True)
        while True:
            time.sleep(60)  # Serve here.
    except KeyboardInterrupt:
        drain()
        time.sleep(2)  # Finish the requests that were on their way.
