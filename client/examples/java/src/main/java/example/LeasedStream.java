package example;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.LongFunction;

/**
 * What locks and members share: a stream that is renewed, and opened again when it fails. All its
 * state belongs to one thread.
 */
abstract class LeasedStream<Q, R> {
  private static final long START = System.nanoTime();
  static final ScheduledExecutorService LOOP = Executors.newSingleThreadScheduledExecutor(task -> {
    Thread thread = new Thread(task, "zkgate");
    thread.setDaemon(true);
    return thread;
  });

  /** The subclass completes it, unless the gateway refuses first. */
  final CompletableFuture<Void> ready = new CompletableFuture<>();
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final Gateways gateways;
  private final MethodDescriptor<Q, R> method;
  final com.google.protobuf.Duration lease;
  private long tick, opened, sent, answered;
  private boolean closing;
  private ClientCall<Q, R> call; // Null between streams.
  private Future<?> timer = new CompletableFuture<>();

  LeasedStream(Gateways gateways, MethodDescriptor<Q, R> method, Duration lease) {
    this.gateways = gateways;
    this.method = method;
    this.lease = com.google.protobuf.Duration.newBuilder()
                     .setSeconds(lease.getSeconds())
                     .setNanos(lease.getNano())
                     .build();
    tick = lease.toNanos() / 4;
  }

  /** A monotonic clock. A request's id is its send time by it, so a response dates itself. */
  static long now() {
    return System.nanoTime() - START;
  }

  static long nanos(com.google.protobuf.Duration duration) {
    return duration.getSeconds() * 1_000_000_000 + duration.getNanos();
  }

  abstract Q opening(long id);
  abstract Q renewal(long id);
  abstract Q last(long id);
  /** Must call {@link #answered}. */
  abstract void handle(R response);

  /** Returns once it is ready. Throws StatusRuntimeException if the gateway refuses. */
  final void start() throws InterruptedException {
    LOOP.execute(this::open);
    try {
      ready.get();
    } catch (ExecutionException e) {
      throw Status.fromThrowable(e).asRuntimeException();
    } catch (InterruptedException e) {
      finish();
      throw e;
    }
  }

  /** Sends the last request and waits for the answer. If none comes the lease runs out. */
  final void finish() {
    LOOP.execute(() -> {
      if (closing)
        return;
      closing = true;
      send(this::last);
      if (call != null)
        call.halfClose();
    });
    ended.join();
  }

  /** Stops renewing, for good. */
  final void stop() {
    closing = true;
    giveUp("stopped");
  }

  final void answered(long id, com.google.protobuf.Duration granted, boolean draining) {
    answered = id;
    if (closing)
      return;
    if (draining) {
      giveUp("the gateway is stopping");
    } else if (nanos(granted) > 0 && nanos(granted) / 4 < tick) {
      tick = nanos(granted) / 4;
      send(this::renewal);
    }
  }

  /** Between streams the request is lost, so {@link #opening} must say the same. */
  final void send(LongFunction<Q> request) {
    if (call == null)
      return;
    sent = Math.max(sent + 1, now());
    call.sendMessage(request.apply(sent));
    timer.cancel(false);
    timer = LOOP.schedule(() -> {
      // A cold JVM can take seconds over its first call, and giving up would orphan a claim.
      boolean warmingUp = answered == 0 && now() < opened + 4 * tick;
      if (closing || (answered < sent && !warmingUp))
        giveUp("the gateway does not answer");
      else
        send(this::renewal);
    }, tick, NANOSECONDS);
  }

  private void giveUp(String why) {
    if (call != null)
      call.cancel(why, null);
    call = null;
  }

  private void open() {
    if (closing) {
      ended.complete(null);
      return;
    }
    ManagedChannel channel = gateways.current();
    call = channel.newCall(method, CallOptions.DEFAULT.withExecutor(LOOP));
    call.start(new ClientCall.Listener<>() {
      @Override
      public void onMessage(R response) {
        if (call != null)
          handle(response);
      }

      @Override
      public void onClose(Status status, Metadata trailers) {
        call = null;
        timer.cancel(false);
        if (!Gateways.isTransient(status))
          closing |= ready.completeExceptionally(status.asException());
        LOOP.schedule(
            LeasedStream.this::open, closing ? 0 : gateways.moveOn(channel, status), MILLISECONDS);
      }
    }, new Metadata());
    call.request(Integer.MAX_VALUE);
    opened = now();
    send(this::opening);
  }
}
