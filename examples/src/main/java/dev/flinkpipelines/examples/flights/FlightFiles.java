package dev.flinkpipelines.examples.flights;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.flinkpipelines.failure.PipelineException;
import java.io.CharConversionException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.apache.flink.connector.file.src.reader.BulkFormat;
import org.apache.flink.connector.file.src.util.CheckpointedPosition;
import org.apache.flink.connector.file.src.util.IteratorResultIterator;
import org.jspecify.annotations.Nullable;

/** Reads flights from files of JSON Lines. An error names the file and the line. */
final class FlightFiles implements BulkFormat<Flight, FileSourceSplit> {
  private static final long serialVersionUID = 1L;
  private static final JsonMapper JSON =
      JsonMapper.builder().enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION).build();
  private static final int BATCH = 1024;

  /** Returns the flights in a file, or in the visible files under a folder. */
  static Source<Flight, ?, ?> source(Path input) {
    return FileSource.forBulkFileFormat(
            new FlightFiles(), new org.apache.flink.core.fs.Path(input.toAbsolutePath().toUri()))
        .build();
  }

  @Override
  public TypeInformation<Flight> getProducedType() {
    return TypeInformation.of(Flight.class);
  }

  @Override
  public boolean isSplittable() {
    return false;
  }

  @Override
  public BulkFormat.Reader<Flight> restoreReader(Configuration settings, FileSourceSplit file)
      throws IOException {
    return createReader(settings, file);
  }

  @Override
  public BulkFormat.Reader<Flight> createReader(Configuration settings, FileSourceSplit file)
      throws IOException {
    JsonParser parser = JSON.createParser(file.path().getFileSystem().open(file.path()));
    long done =
        file.getReaderPosition().map(CheckpointedPosition::getRecordsAfterOffset).orElse(0L);
    for (long skipped = 0; skipped < done; skipped++) {
      next(parser, file);
    }
    return new BulkFormat.Reader<>() {
      private long position = done;

      @Override
      public BulkFormat.@Nullable RecordIterator<Flight> readBatch() throws IOException {
        List<Flight> flights = new ArrayList<>();
        for (Flight flight; flights.size() < BATCH && (flight = next(parser, file)) != null; ) {
          flights.add(flight);
        }
        position += flights.size();
        return flights.isEmpty()
            ? null
            : new IteratorResultIterator<>(
                flights.iterator(), CheckpointedPosition.NO_OFFSET, position - flights.size());
      }

      @Override
      public void close() throws IOException {
        parser.close();
      }
    };
  }

  private static @Nullable Flight next(JsonParser parser, FileSourceSplit file) throws IOException {
    int line = 0;
    try {
      if (parser.nextToken() == null) {
        return null;
      }
      line = parser.currentTokenLocation().getLineNr();
      return FlightJson.parse(JSON.readTree(parser));
    } catch (JacksonException | CharConversionException | IllegalArgumentException e) {
      throw new PipelineException(
          "%s, line %d: %s"
              .formatted(
                  file.path().getPath(),
                  line > 0 ? line : parser.currentLocation().getLineNr(),
                  e instanceof JacksonException json
                      ? "not valid JSON. " + json.getOriginalMessage()
                      : e.getMessage()));
    }
  }
}
