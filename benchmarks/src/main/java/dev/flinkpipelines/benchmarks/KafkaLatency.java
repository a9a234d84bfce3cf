package dev.flinkpipelines.benchmarks;

import dev.flinkpipelines.Pipeline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Times reference rows from the source to a consumer, at a steady rate. */
final class KafkaLatency {
  private static final int WARM_UP_SECONDS = 2;
  private static final int MEASURED_SECONDS = 6;

  private static List<RowData> rows = List.of();

  private record Percentiles(double p50, double p99) {}

  private KafkaLatency() {}

  static void run(KafkaContenders kafka, int rounds) throws Exception {
    rows = Datasets.REFERENCE.rows().get().subList(0, 10_000).stream().toList();
    System.out.println("| Records a second | Sink | p50 ms | p99 ms |\n|--:|---|--:|--:|");
    // Whichever ran first would otherwise wait for the broker's code to be compiled.
    for (int rate : List.of(50_000, 10_000)) {
      measure(kafka, rate, true);
      measure(kafka, rate, false);
    }
    for (int rate : List.of(10_000, 50_000)) {
      List<Percentiles> ours = new ArrayList<>();
      List<Percentiles> stock = new ArrayList<>();
      for (int round = 0; round < rounds; round++) {
        ours.add(measure(kafka, rate, true));
        stock.add(measure(kafka, rate, false));
      }
      print(rate, "ours", ours);
      print(rate, "KafkaSink", stock);
    }
  }

  private static void print(int rate, String sink, List<Percentiles> runs) {
    System.out.printf(
        Locale.ROOT,
        "| %,d | %s | %.2f | %.2f |%n",
        rate,
        sink,
        Race.median(runs, Percentiles::p50),
        Race.median(runs, Percentiles::p99));
  }

  private static Percentiles measure(KafkaContenders kafka, int rate, boolean ours)
      throws Exception {
    String topic = kafka.nextTopic();
    int total = rate * (WARM_UP_SECONDS + MEASURED_SECONDS);
    StreamExecutionEnvironment env =
        Cluster.environment(
            new Configuration()
                .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofSeconds(2))
                .set(CoreOptions.DEFAULT_PARALLELISM, 1));
    DataStream<RowData> paced =
        env.fromSequence(0, total - 1)
            .map(new Pacer(rate), InternalTypeInfo.of(Datasets.REFERENCE.type()));
    if (ours) {
      Pipeline pipeline = Pipeline.create("latency", env);
      pipeline.createSink("out", kafka.ours(topic).json().build());
      pipeline.appendFlow("rows", "out", paced);
      pipeline.compile();
    } else {
      paced.sinkTo(
          kafka.flink(topic, Map.of(), KafkaContenders.flinkJson(Datasets.REFERENCE.type())));
    }
    long[] nanos = new long[total];
    Map<String, Object> settings =
        Map.of("bootstrap.servers", kafka.kafka().servers(), "auto.offset.reset", "earliest");
    try (var consumer =
        new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      consumer.assign(
          consumer.partitionsFor(topic).stream()
              .map(info -> new TopicPartition(topic, info.partition()))
              .toList());
      CompletableFuture<?> job = env.executeAsync().getJobExecutionResult();
      for (int received = 0; received < total && !job.isCompletedExceptionally(); ) {
        ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofMillis(100));
        long now = System.nanoTime();
        for (ConsumerRecord<byte[], byte[]> record : records) {
          nanos[received++] = now - KafkaContenders.firstNumber(record.value());
        }
      }
      job.get();
    }
    long[] sorted = Arrays.stream(nanos).skip((long) rate * WARM_UP_SECONDS).sorted().toArray();
    return new Percentiles(sorted[sorted.length / 2] / 1e6, sorted[sorted.length / 100 * 99] / 1e6);
  }

  /**
   * Stamps each row with the time at which it was due, so that a stalled sink is charged for the
   * wait.
   */
  private static final class Pacer implements MapFunction<Long, RowData> {
    private static final long serialVersionUID = 1L;

    private final int rate;
    private long start;

    Pacer(int rate) {
      this.rate = rate;
    }

    @Override
    public RowData map(Long index) {
      if (index == 0) {
        start = System.nanoTime();
      }
      long due = start + index * 1_000_000_000L / rate;
      LockSupport.parkNanos(due - System.nanoTime());
      var row = (GenericRowData) rows.get((int) (index % rows.size()));
      row.setField(0, due);
      return row;
    }
  }
}
