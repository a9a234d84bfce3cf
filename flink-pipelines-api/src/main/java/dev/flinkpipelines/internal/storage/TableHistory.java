package dev.flinkpipelines.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The generations of one of the pipeline's tables. A job notes each just before it begins it. */
public final class TableHistory {
  private static final Pattern ENTRY = Pattern.compile("(" + RunId.FORM + ")_([0-9a-f-]*)");

  private final Folder folder;

  /**
   * A life of a table, from its creation or from a full refresh.
   *
   * @param query stands for the query of a materialized view, and is empty for a streaming table
   * @param request the names whose refresh began it, or none if the table was new
   */
  public record Generation(RunId run, String query, List<String> request) implements Serializable {}

  TableHistory(Folder folder) {
    this.folder = folder;
  }

  /** Notes a generation. */
  public void begin(Generation generation) throws IOException {
    byte[] names = String.join("\n", generation.request()).getBytes(UTF_8);
    folder.write(entry(generation), names, names.length);
  }

  /** Takes back the note of a generation that is sure not to have begun. */
  public void withdraw(Generation generation) throws IOException {
    folder.delete(entry(generation));
  }

  private static String entry(Generation generation) {
    return generation.run() + "_" + generation.query();
  }

  public Optional<Generation> newest() throws IOException {
    List<String> entries = folder.list();
    if (entries.isEmpty()) {
      return Optional.empty();
    }
    Matcher parts = folder.parse(entries.getLast(), ENTRY);
    try (InputStream in = folder.open(entries.getLast())) {
      return Optional.of(
          new Generation(
              RunId.parse(parts.group(1)),
              parts.group(2),
              new String(in.readAllBytes(), UTF_8).lines().toList()));
    }
  }
}
