import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.ExponentialBackoffRetry;

/**
 * Curator's side of the benchmark. For each line "NAME CLIENTS LOCKS CONNECTIONS MILLISECONDS FILE"
 * on stdin it makes one run, writes the sample to FILE as JSON, and prints FILE.
 */
public final class CuratorLocks {
  public static void main(String[] args) throws Exception {
    var connections = new ArrayList<CuratorFramework>();
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] words = line.split(" ", 6);
      int wanted = Integer.parseInt(words[3]);
      while (connections.size() < wanted) {
        var curator =
            CuratorFrameworkFactory.newClient(args[0], new ExponentialBackoffRetry(1000, 3));
        curator.start();
        curator.blockUntilConnected();
        connections.add(curator);
      }
      var run = new CuratorLocks(words[0], Integer.parseInt(words[2]));
      Files.writeString(Path.of(words[5]),
          run.measure(connections.subList(0, wanted), Integer.parseInt(words[1]),
              Long.parseLong(words[4])));
      System.out.println(words[5]);
    }
  }

  private final String name;
  private final AtomicIntegerArray holders;
  private final AtomicLong failures = new AtomicLong();
  private final AtomicLong violations = new AtomicLong();
  private final CompletableFuture<Long> deadline = new CompletableFuture<>();

  private CuratorLocks(String name, int locks) {
    this.name = name;
    this.holders = new AtomicIntegerArray(locks);
  }

  private String measure(List<CuratorFramework> connections, int clients, long milliseconds)
      throws InterruptedException {
    var threads = new ArrayList<Thread>();
    var timesByClient = new ArrayList<List<Double>>();
    for (int i = 0; i < clients; i++) {
      CuratorFramework curator = connections.get(i % connections.size());
      int lock = i % holders.length();
      var times = new ArrayList<Double>();
      timesByClient.add(times);
      threads.add(new Thread(() -> cycle(curator, lock, times)));
      threads.get(i).start();
    }
    long start = System.nanoTime();
    deadline.complete(start + milliseconds * 1_000_000);
    for (Thread thread : threads) {
      thread.join();
    }
    long elapsed = System.nanoTime() - start;
    return "{\"elapsed_ns\":" + elapsed + ",\"failures\":" + failures
        + ",\"violations\":" + violations
        + ",\"cycle_ms\":" + timesByClient.stream().flatMap(List::stream).toList() + "}";
  }

  private void cycle(CuratorFramework curator, int lock, List<Double> times) {
    var mutex = new InterProcessMutex(curator, "/locks/curator/" + name + "/" + lock);
    long end = deadline.join();
    do {
      long start = System.nanoTime();
      try {
        mutex.acquire();
        if (holders.incrementAndGet(lock) != 1) {
          violations.incrementAndGet();
        }
        holders.decrementAndGet(lock);
        mutex.release();
        times.add((System.nanoTime() - start) / 1e6);
      } catch (Exception e) {
        failures.incrementAndGet();
      }
    } while (System.nanoTime() - end < 0);
  }
}
