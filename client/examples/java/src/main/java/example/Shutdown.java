package example;

import java.util.concurrent.Semaphore;

/** While it is open, SIGTERM and Ctrl-C interrupt its thread, and the JVM waits for it to close. */
final class Shutdown implements AutoCloseable {
  private final Semaphore closed = new Semaphore(0);

  Shutdown() {
    Thread thread = Thread.currentThread();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> {
      thread.interrupt();
      closed.acquireUninterruptibly();
    }));
  }

  @Override
  public void close() {
    closed.release();
  }
}
