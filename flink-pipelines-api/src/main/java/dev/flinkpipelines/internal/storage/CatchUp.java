package dev.flinkpipelines.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How far a triggered run has got. A flow has caught up once it has committed a checkpoint that
 * holds all that its sources had.
 */
public final class CatchUp {
  private static final Pattern ENTRY = Pattern.compile("((?:source|flow)_.+)_(\\d{1,18})");

  private final Folder folder;

  /** What one listing showed: a checkpoint for each source and flow. */
  public record Marks(Map<String, Long> checkpoints) {
    public boolean haveEnded(Set<String> sources) {
      return sources.stream().map(CatchUp::source).allMatch(checkpoints::containsKey);
    }

    public boolean hasCaughtUp(String flow, Set<String> sources) {
      long committed = checkpoints.getOrDefault(flow(flow), -1L);
      return sources.stream()
          .allMatch(uid -> checkpoints.getOrDefault(source(uid), Long.MAX_VALUE) <= committed);
    }
  }

  CatchUp(Folder folder) {
    this.folder = folder;
  }

  /** Notes a complete checkpoint that holds all that a source had. */
  public void recordEnd(String sourceUid, long checkpoint) throws IOException {
    folder.mark(source(sourceUid) + "_" + checkpoint);
  }

  /** Notes that a flow has committed all rows up to a checkpoint, in place of an earlier note. */
  public void recordCommit(String flow, long checkpoint, long earlier) throws IOException {
    folder.mark(flow(flow) + "_" + checkpoint);
    if (earlier < checkpoint) {
      folder.delete(flow(flow) + "_" + earlier);
    }
  }

  public Marks marks() throws IOException {
    Map<String, Long> checkpoints = new HashMap<>();
    for (String name : folder.list()) {
      Matcher parts = folder.parse(name, ENTRY);
      checkpoints.merge(parts.group(1), Long.parseLong(parts.group(2)), Math::max);
    }
    return new Marks(checkpoints);
  }

  /**
   * When high availability runs {@code main()} again, a refresh plans other generations than the
   * job has.
   */
  private static String source(String uid) {
    return "source_"
        + UUID.nameUUIDFromBytes(
            uid.replaceFirst("^(\\w+/\\w+/[^/]+)/g\\d+/", "$1/").getBytes(UTF_8));
  }

  private static String flow(String id) {
    return "flow_" + id;
  }
}
