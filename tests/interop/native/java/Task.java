import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;

/** One running recipe. agent.h describes the protocol. */
final class Task {
  interface Recipes {
    /** Returns the task's last line. */
    String run(Task task, String recipe, List<String> arguments) throws Exception;
  }

  private static final PrintStream OUT = new PrintStream(System.out, true, StandardCharsets.UTF_8);

  private final String id;
  private final Semaphore goOn = new Semaphore(0);

  private Task(String id) {
    this.id = id;
  }

  /** Keeps the libraries' logs out of the protocol. Call it before they start. */
  static void takeStandardOutput() {
    System.setOut(System.err);
  }

  static void serve(Recipes recipes) throws IOException {
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    Map<String, Task> tasks = new HashMap<>();
    for (String line; (line = lines.readLine()) != null;) {
      List<String> words = List.of(line.split(" "));
      Task task = tasks.computeIfAbsent(words.get(0), Task::new);
      if (words.size() == 1) {
        task.goOn.release();
      } else {
        new Thread(() -> task.run(recipes, words.get(1), words.subList(2, words.size()))).start();
      }
    }
    System.exit(0);
  }

  void pause(String text) throws InterruptedException {
    say(text);
    goOn.acquire();
  }

  private void run(Recipes recipes, String recipe, List<String> arguments) {
    try {
      say(recipes.run(this, recipe, arguments));
    } catch (Exception error) {
      say("error: " + error.toString().replace('\n', ' '));
    }
  }

  private void say(String text) {
    OUT.println(id + " " + text);
  }
}
