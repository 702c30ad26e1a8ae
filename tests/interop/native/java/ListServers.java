import java.nio.charset.StandardCharsets;
import java.util.TreeSet;
import org.apache.zookeeper.ZooKeeper;

/** The reader of a first ZooKeeper tutorial: it prints each child of /servers as text. */
public final class ListServers {
  public static void main(String[] args) throws Exception {
    Task.takeStandardOutput();
    Task.serve((task, recipe, arguments) -> list(args[0] + arguments.get(0)));
  }

  private static String list(String address) throws Exception {
    var servers = new TreeSet<String>();
    try (var zookeeper = new ZooKeeper(address, 30_000, event -> {})) {
      for (String child : zookeeper.getChildren("/servers", false)) {
        byte[] data = zookeeper.getData("/servers/" + child, false, null);
        servers.add(new String(data, StandardCharsets.UTF_8));
      }
    }
    return servers.toString();
  }
}
