package example;

import static io.grpc.Status.Code.ABORTED;
import static io.grpc.Status.Code.CANCELLED;
import static io.grpc.Status.Code.INTERNAL;
import static io.grpc.Status.Code.UNAVAILABLE;
import static io.grpc.Status.Code.UNKNOWN;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.logging.Logger;

/** The gateways that a program may use, and which one it is using. */
public final class Gateways {
  static final Logger LOG = Logger.getLogger("zkgate");

  private final List<ManagedChannel> channels = new ArrayList<>();
  private volatile int current;
  private volatile Instant quietUntil = Instant.MIN;

  /** Takes HOST:PORT, or several with commas between them. */
  public Gateways(String addresses) {
    for (String address : addresses.split(",")) {
      channels.add(Grpc.newChannelBuilder(address.strip(), InsecureChannelCredentials.create())
                       .keepAliveTime(10, SECONDS) // Pings find a dead link under a watch.
                       .keepAliveTimeout(5, SECONDS)
                       .build());
    }
  }

  public ManagedChannel current() {
    return channels.get(current);
  }

  /** Whether the same call may work later or elsewhere. */
  static boolean isTransient(Status status) {
    return Set.of(UNAVAILABLE, ABORTED, CANCELLED, INTERNAL, UNKNOWN).contains(status.getCode());
  }

  /** Makes the next gateway current, and returns how many milliseconds to pause. */
  long moveOn(ManagedChannel failed, Status why) {
    if (Instant.now().isAfter(quietUntil)) {
      quietUntil = Instant.now().plusSeconds(10);
      LOG.warning("zkgate: trying again: " + why.getDescription());
    }
    current = (channels.indexOf(failed) + 1) % channels.size();
    // gRPC's own pause between connection attempts grows to minutes, which would outlast a lease.
    current().resetConnectBackoff();
    return ThreadLocalRandom.current().nextLong(50, 150);
  }
}
