import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.x.discovery.ServiceDiscovery;
import org.apache.curator.x.discovery.ServiceDiscoveryBuilder;
import org.apache.curator.x.discovery.ServiceInstance;
import org.apache.curator.x.discovery.ServiceProvider;

/** Curator's ServiceDiscovery, as a program that has a payload class of its own uses it. */
final class CuratorDiscovery {
  public static final class Details {
    public String description = "native";
  }

  private CuratorDiscovery() {}

  /** The arguments are the base path and the service, and to register, an id, address and port. */
  static String run(CuratorFramework client, Task task, String recipe, List<String> arguments)
      throws Exception {
    String service = arguments.get(1);
    try (ServiceDiscovery<Details> discovery = ServiceDiscoveryBuilder.builder(Details.class)
                                                   .client(client)
                                                   .basePath(arguments.get(0))
                                                   .build()) {
      discovery.start();
      return switch (recipe) {
        case "instances" -> describe(discovery.queryForInstances(service));
        case "provided" -> provided(discovery, service);
        case "register" -> register(discovery, task, service, arguments.subList(2, 5));
        default -> throw new IllegalArgumentException(recipe);
      };
    }
  }

  private static String provided(ServiceDiscovery<Details> discovery, String service)
      throws Exception {
    try (ServiceProvider<Details> provider =
             discovery.serviceProviderBuilder().serviceName(service).build()) {
      provider.start();
      return describe(provider.getAllInstances());
    }
  }

  private static String register(ServiceDiscovery<Details> discovery, Task task, String service,
      List<String> member) throws Exception {
    discovery.registerService(ServiceInstance.<Details>builder()
                                  .name(service)
                                  .id(member.get(0))
                                  .address(member.get(1))
                                  .port(Integer.parseInt(member.get(2)))
                                  .payload(new Details())
                                  .build());
    task.pause("joined");
    return "done";
  }

  private static String describe(Collection<ServiceInstance<Details>> instances) {
    return instances.stream()
        .map(each -> each.getId() + " " + each.getAddress() + ":" + each.getPort())
        .sorted()
        .collect(Collectors.joining(", ", "[", "]"));
  }
}
