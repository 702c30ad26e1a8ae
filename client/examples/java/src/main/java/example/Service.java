package example;

import io.zkgate.v1.Member;
import java.time.Duration;

/** Is a member of a service until it is stopped, and drains before it leaves. */
public final class Service {
  @SuppressWarnings("try") // `shutdown` only has to be open.
  public static void main(String[] args) throws InterruptedException {
    if (args.length != 4)
      throw new IllegalArgumentException("usage: Service GATEWAYS SERVICE HOST PORT");
    var member = Member.newBuilder()
                     .setId(args[2] + ":" + args[3])
                     .setAddress(args[2])
                     .setPort(Integer.parseInt(args[3]))
                     .build();
    try (var shutdown = new Shutdown(); var registration = new Registration(new Gateways(args[0]),
                                            args[1], member, Duration.ofSeconds(10))) {
      try {
        System.out.println("registered");
        Thread.sleep(Long.MAX_VALUE); // Serve here.
      } catch (InterruptedException e) {
        registration.drain();
        Thread.sleep(2000); // Finish the requests that were on their way.
      }
    }
  }
}
