package example;

import io.zkgate.v1.CoordinationGrpc;
import io.zkgate.v1.LockRequest;
import io.zkgate.v1.LockState;
import io.zkgate.v1.Member;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Scanner;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;

/** The probe that languages.h describes. A step returns when its timed part ended. */
@SuppressWarnings("try")
public final class Probe {
  private record Sighting(int members, long time) {}

  private static final Duration LEASE = Duration.ofSeconds(10);
  private static final Scanner INPUT = new Scanner(System.in);
  private static final LinkedBlockingQueue<Sighting> SIGHTINGS = new LinkedBlockingQueue<>();

  private static void holdAndForget(Gateways gateways, String name) throws Exception {
    var lock = new Lock(gateways, name, LEASE);
    System.gc();
    System.out.println("held");
    INPUT.nextLine();
    lock.check();
  }

  private static long count(Gateways gateways, Path file) throws Exception {
    try (var lock = new Lock(gateways, "counter", LEASE)) {
      int value = Integer.parseInt(Files.readString(file));
      Thread.sleep(1);
      Files.writeString(file, Integer.toString(value + 1));
    }
    return System.nanoTime();
  }

  private static long lock(Gateways gateways, String name) throws Exception {
    new Lock(gateways, name, LEASE).close();
    return System.nanoTime();
  }

  private static Callable<Long> stream(Gateways gateways, String name) {
    var call = CoordinationGrpc.newBlockingV2Stub(gateways.current()).lock();
    var ids = new AtomicLong();
    var acquire = LockRequest.Acquire.newBuilder().setName(name);
    acquire.getLeaseBuilder().setSeconds(LEASE.toSeconds());
    var release = LockRequest.Release.getDefaultInstance();
    return () -> {
      call.write(LockRequest.newBuilder().setId(ids.incrementAndGet()).setAcquire(acquire).build());
      while (call.read().getState() != LockState.LOCK_STATE_HELD) continue;
      call.write(LockRequest.newBuilder().setId(ids.incrementAndGet()).setRelease(release).build());
      while (call.read().getState() != LockState.LOCK_STATE_RELEASED) continue;
      return System.nanoTime();
    };
  }

  private static long seen(int members) throws InterruptedException {
    while (true) {
      Sighting sighting = SIGHTINGS.take();
      if (sighting.members == members)
        return sighting.time;
    }
  }

  private static Callable<Long> join(Gateways gateways, Gateways watcher, String name)
      throws InterruptedException {
    Executors.newSingleThreadExecutor().submit(() -> {
      Watcher.watch(watcher, name,
          view -> SIGHTINGS.add(new Sighting(view.getMembersCount(), System.nanoTime())));
      return null;
    });
    seen(0);
    var member = Member.newBuilder().setId("host:80").setAddress("host").setPort(80).build();
    return () -> {
      long end;
      try (var registration = new Registration(gateways, name, member, LEASE)) {
        end = seen(1);
      }
      seen(0);
      return end;
    };
  }

  private static Callable<Long> stepOf(String address, String mode, String name) throws Exception {
    var gateways = new Gateways(address);
    if (mode.equals("count"))
      return () -> count(gateways, Path.of(name));
    if (mode.equals("lock"))
      return () -> lock(gateways, name);
    if (mode.equals("stream"))
      return stream(gateways, name);
    if (mode.equals("join"))
      return join(gateways, new Gateways(address), name);
    holdAndForget(gateways, name);
    System.gc();
    return null;
  }

  public static void main(String[] args) throws Exception {
    Callable<Long> step = stepOf(args[0], args[1], args[2]);
    while (INPUT.hasNextInt()) {
      var times = new StringBuilder();
      for (int steps = INPUT.nextInt(); steps > 0; --steps) {
        long start = System.nanoTime();
        times.append((step.call() - start) / 1000).append(' ');
      }
      System.out.println(times);
    }
    System.exit(0);
  }
}
