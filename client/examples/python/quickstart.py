import os, grpc
from zkgate.v1 import coordination_pb2 as pb, coordination_pb2_grpc as rpc

channel = grpc.insecure_channel(os.getenv("ZKGATE_GATEWAY", "127.0.0.1:7181"))
lock = rpc.CoordinationStub(channel).Lock(iter([pb.LockRequest(acquire={"name": "report"})]))
held = next(reply for reply in lock if reply.state == pb.LOCK_STATE_HELD)  # Waits its turn.
print("I hold the lock, with fencing token", held.fencing_token)
lock.cancel()  # Releases it, as a crash would.
