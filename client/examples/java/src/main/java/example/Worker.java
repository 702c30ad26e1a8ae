package example;

import java.time.Duration;

/** Works under a lock until it is stopped or the lock is lost. */
public final class Worker {
  @SuppressWarnings("try") // `shutdown` only has to be open.
  public static void main(String[] args) {
    if (args.length != 2)
      throw new IllegalArgumentException("usage: Worker GATEWAYS LOCK");
    try (var shutdown = new Shutdown();
         var lock = new Lock(new Gateways(args[0]), args[1], Duration.ofSeconds(10))) {
      while (true) {
        lock.check();
        System.out.println("working with token " + lock.fencingToken());
        Thread.sleep(100);
      }
    } catch (Lock.LostException e) {
      System.err.println("the lock was lost");
      System.exit(1);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
