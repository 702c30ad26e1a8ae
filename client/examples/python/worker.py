"""Works under a lock until it is stopped or the lock is lost."""

import signal
import sys
import time

from gateways import Gateways
from lock import LockLost, hold

if len(sys.argv) != 3:
    sys.exit("usage: worker.py GATEWAYS LOCK")
signal.signal(signal.SIGTERM, signal.default_int_handler)

try:
    with hold(Gateways(sys.argv[1]), sys.argv[2]) as lock:
        while True:
            lock.check()
            print(f"working with token {lock.fencing_token}", flush=True)
            time.sleep(0.1)
except LockLost:
    sys.exit("the lock was lost")
except KeyboardInterrupt:
    pass
