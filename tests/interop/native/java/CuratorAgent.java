import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.leader.LeaderSelector;
import org.apache.curator.framework.recipes.leader.LeaderSelectorListenerAdapter;
import org.apache.curator.framework.recipes.locks.InterProcessLock;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock;
import org.apache.curator.framework.recipes.locks.InterProcessSemaphoreMutex;
import org.apache.curator.retry.RetryNTimes;

/** Runs Curator's recipes for the tests, with no Spring on its class path. */
public final class CuratorAgent {
  private static final String DONE = "done";

  private final CuratorFramework client;

  private CuratorAgent(String zookeeper) {
    client = CuratorFrameworkFactory.newClient(zookeeper, 120_000, 30_000, new RetryNTimes(3, 100));
    client.start();
  }

  public static void main(String[] args) throws Exception {
    Task.takeStandardOutput();
    Task.serve(new CuratorAgent(args[0])::run);
  }

  private String run(Task task, String recipe, List<String> arguments) throws Exception {
    String path = arguments.get(0);
    return switch (recipe) {
      case "Mutex" -> hold(task, new InterProcessMutex(client, path));
      case "ReadLock" -> hold(task, new InterProcessReadWriteLock(client, path).readLock());
      case "WriteLock" -> hold(task, new InterProcessReadWriteLock(client, path).writeLock());
      case "Semaphore" -> hold(task, new InterProcessSemaphoreMutex(client, path));
      case "Downgrade" -> downgrade(task, new InterProcessReadWriteLock(client, path));
      case "LeaderSelector" -> select(task, path);
      case "LeaderLatch" -> latch(task, path);
      case "selected" -> selector(path, () -> null).getLeader().getId();
      case "latched" -> new LeaderLatch(client, path).getLeader().getId();
      default -> CuratorDiscovery.run(client, task, recipe, arguments);
    };
  }

  private static String hold(Task task, InterProcessLock lock) throws Exception {
    lock.acquire();
    task.pause("held");
    lock.release();
    return DONE;
  }

  private static String downgrade(Task task, InterProcessReadWriteLock lock) throws Exception {
    lock.writeLock().acquire();
    task.pause("held");
    lock.readLock().acquire();
    lock.writeLock().release();
    task.pause("downgraded");
    lock.readLock().release();
    return DONE;
  }

  private LeaderSelector selector(String path, Callable<?> lead) {
    return new LeaderSelector(client, path, new LeaderSelectorListenerAdapter() {
      @Override
      public void takeLeadership(CuratorFramework unused) throws Exception {
        lead.call();
      }
    });
  }

  private String select(Task task, String path) throws InterruptedException {
    var led = new CountDownLatch(1);
    try (LeaderSelector selector = selector(path, () -> {
           task.pause("held");
           led.countDown();
           return null;
         })) {
      selector.setId("native");
      selector.start();
      led.await();
    }
    return DONE;
  }

  private String latch(Task task, String path) throws Exception {
    try (var latch = new LeaderLatch(client, path, "native")) {
      latch.start();
      latch.await();
      task.pause("held");
    }
    return DONE;
  }
}
