import java.io.File;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;

/**
 * WriteSnapshot FOLDER [PATH NEXT_SEQUENCE]...
 *
 * <p>Makes a ZooKeeper data folder whose nodes have sequence counters that would take days to reach
 * by creating children.
 */
public class WriteSnapshot {
  public static void main(String[] args) throws Exception {
    DataTree tree = new DataTree();
    for (int i = 1; i < args.length; i += 2) {
      long zxid = ++tree.lastProcessedZxid;
      tree.createNode(args[i], new byte[0], ZooDefs.Ids.OPEN_ACL_UNSAFE, 0, -1, zxid, 0);
      tree.setCversionPzxid(args[i], Integer.parseInt(args[i + 1]), zxid);
    }
    File folder = new File(args[0]);
    new FileTxnSnapLog(folder, folder).save(tree, new ConcurrentHashMap<>(), true);
  }
}
