package example;

import com.google.protobuf.ByteString;
import io.zkgate.v1.CoordinationGrpc;
import io.zkgate.v1.LockRequest;
import io.zkgate.v1.LockResponse;
import io.zkgate.v1.LockState;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.time.Duration;

/** A leased lock that outlives its gateway, and knows by its own clock when to stop. */
public final class Lock implements AutoCloseable {
  /** The lock may be someone else's by now. */
  public static final class LostException extends Exception {
    private static final long serialVersionUID = 1;
  }

  private static final Cleaner CLEANER = Cleaner.create();
  private final Claim claim;

  /** Waits in line for the lock. An interrupt gives up the place. */
  public Lock(Gateways gateways, String name, Duration lease) throws InterruptedException {
    claim = new Claim(gateways, name, lease);
    claim.start();
    CLEANER.register(this, claim::onUnreachable);
  }

  /** Pass it to whatever the lock protects. */
  public long fencingToken() {
    return claim.fencingToken;
  }

  /** Call it before each step of work. It reads the clock, so it is right after a pause. */
  public void check() throws LostException {
    if (claim.closed || LeasedStream.now() >= claim.stopBy)
      throw new LostException();
  }

  @Override
  public void close() {
    claim.closed = true;
    claim.finish();
    Reference.reachabilityFence(this);
  }

  /** Has no reference to its Lock, so that one that was never closed can be collected. */
  private static final class Claim extends LeasedStream<LockRequest, LockResponse> {
    private final String name;
    private ByteString resumeToken = ByteString.EMPTY;
    volatile long fencingToken, stopBy;
    volatile boolean closed;

    Claim(Gateways gateways, String name, Duration lease) {
      super(gateways, CoordinationGrpc.getLockMethod(), lease);
      this.name = name;
    }

    @Override
    LockRequest opening(long id) {
      var acquire = LockRequest.Acquire.newBuilder().setName(name).setLease(lease).setResumeToken(
          resumeToken);
      return LockRequest.newBuilder().setId(id).setAcquire(acquire).build();
    }

    @Override
    LockRequest renewal(long id) {
      return LockRequest.newBuilder().setId(id).setRenew(LockRequest.Renew.newBuilder()).build();
    }

    @Override
    LockRequest last(long id) {
      return LockRequest.newBuilder()
          .setId(id)
          .setRelease(LockRequest.Release.newBuilder())
          .build();
    }

    @Override
    void handle(LockResponse response) {
      resumeToken = response.getResumeToken(); // Empty in LOST: a waiter queues again.
      long until = response.getRequestId() + nanos(response.getValidFor());
      boolean held = response.getState() == LockState.LOCK_STATE_HELD && !response.getRevoked()
          && now() < until;
      if (ready.isDone()) {
        stopBy = held && now() < stopBy ? until : 0; // A loss is final.
        if (response.getState() == LockState.LOCK_STATE_LOST)
          stop();
      } else if (held) {
        fencingToken = response.getFencingToken();
        stopBy = until;
        ready.complete(null);
      }
      answered(response.getRequestId(), response.getLease(), response.getDraining());
    }

    void onUnreachable() {
      if (closed)
        return;
      Gateways.LOG.warning(
          "zkgate: lock " + name + " was dropped while held, and goes when its lease ends");
      LOOP.execute(this::stop);
    }
  }
}
