package example;

import com.google.protobuf.ByteString;
import io.zkgate.v1.CoordinationGrpc;
import io.zkgate.v1.Member;
import io.zkgate.v1.MemberStatus;
import io.zkgate.v1.RegisterRequest;
import io.zkgate.v1.RegisterResponse;
import io.zkgate.v1.RegistrationState;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Keeps a member in a service until it is closed. */
public final class Registration
    extends LeasedStream<RegisterRequest, RegisterResponse> implements AutoCloseable {
  private final String service;
  private final int instance = ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE);
  private Member member;
  private ByteString resumeToken = ByteString.EMPTY;

  /** Returns once ZooKeeper has the member. */
  public Registration(Gateways gateways, String service, Member member, Duration lease)
      throws InterruptedException {
    super(gateways, CoordinationGrpc.getRegisterMethod(), lease);
    this.service = service;
    this.member = member;
    start();
  }

  /** Tells watchers to send the member no new work. */
  public void drain() {
    LOOP.execute(() -> {
      member = member.toBuilder().setStatus(MemberStatus.MEMBER_STATUS_DRAINING).build();
      var update = RegisterRequest.Update.newBuilder().setMember(member);
      send(id -> RegisterRequest.newBuilder().setId(id).setUpdate(update).build());
    });
  }

  @Override
  public void close() {
    finish();
  }

  @Override
  RegisterRequest opening(long id) {
    var join = RegisterRequest.Join.newBuilder()
                   .setService(service)
                   .setInstance(instance)
                   .setMember(member)
                   .setLease(lease)
                   .setResumeToken(resumeToken);
    return RegisterRequest.newBuilder().setId(id).setJoin(join).build();
  }

  @Override
  RegisterRequest renewal(long id) {
    return RegisterRequest.newBuilder()
        .setId(id)
        .setRenew(RegisterRequest.Renew.newBuilder())
        .build();
  }

  @Override
  RegisterRequest last(long id) {
    return RegisterRequest.newBuilder()
        .setId(id)
        .setLeave(RegisterRequest.Leave.newBuilder())
        .build();
  }

  @Override
  void handle(RegisterResponse response) {
    if (!response.getResumeToken().isEmpty())
      resumeToken = response.getResumeToken();
    if (response.getState() == RegistrationState.REGISTRATION_STATE_REPLACED) {
      Gateways.LOG.warning("zkgate: a newer member has replaced " + response.getMemberId());
      stop();
    }
    ready.complete(null);
    answered(response.getRequestId(), response.getLease(), response.getDraining());
  }
}
