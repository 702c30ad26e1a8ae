package example;

import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.zkgate.v1.CoordinationGrpc;
import io.zkgate.v1.WatchMembersRequest;
import io.zkgate.v1.WatchMembersResponse;
import java.util.function.Consumer;

/** Prints a service's members as they change. */
public final class Watcher {
  /**
   * Passes on the whole list on each change and heartbeat, marked stale when it may be behind,
   * until the thread is interrupted.
   */
  public static void watch(Gateways gateways, String service,
      Consumer<WatchMembersResponse> onChange) throws InterruptedException {
    WatchMembersResponse last = null;
    while (true) {
      ManagedChannel channel = gateways.current();
      var request = WatchMembersRequest.newBuilder()
                        .setService(service)
                        .setMinRevision(last == null ? 0 : last.getRevision())
                        .build();
      Status why = Status.OK;
      // A blocking iterator cannot be closed, so only its context can end the call.
      Context.CancellableContext context = Context.current().withCancellation();
      Context outer = context.attach();
      try {
        for (var views = CoordinationGrpc.newBlockingStub(channel).watchMembers(request);
             views.hasNext();) {
          last = views.next();
          onChange.accept(last);
        }
      } catch (StatusRuntimeException e) {
        why = e.getStatus();
        if (!Gateways.isTransient(why))
          throw e;
      } finally {
        context.detachAndCancel(outer, null);
      }
      if (Thread.interrupted())
        throw new InterruptedException();
      if (last != null && !last.getStale()) {
        last = last.toBuilder().setStale(true).build();
        onChange.accept(last);
      }
      Thread.sleep(gateways.moveOn(channel, why));
    }
  }

  public static void main(String[] args) throws InterruptedException {
    if (args.length != 2)
      throw new IllegalArgumentException("usage: Watcher GATEWAYS SERVICE");
    watch(new Gateways(args[0]), args[1], view -> {
      var line = new StringBuilder(view.getStale() ? "stale:" : "members:");
      for (var m : view.getMembersList())
        line.append(" " + m.getAddress() + ":" + m.getPort() + "=" + m.getStatus());
      System.out.println(line);
    });
  }
}
