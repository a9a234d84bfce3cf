package dev.flinkpipelines.delta.internal.table.storage;

import java.io.File;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** Builds Hadoop's configuration from the places where a Flink cluster keeps it. */
public final class HadoopSettings {
  private static final String FLINK_PREFIX = "flink.hadoop.";

  private HadoopSettings() {}

  /** Later sources win: the cluster's XML files, its {@code flink.hadoop.*} keys, the overrides. */
  public static Configuration load(
      Map<String, String> flinkSettings, Map<String, String> overrides) {
    var settings = new Configuration();
    Stream.of(
            Optional.ofNullable(System.getenv("HADOOP_HOME")).map(home -> home + "/etc/hadoop"),
            Optional.ofNullable(flinkSettings.get("env.hadoop.conf.dir")),
            Optional.ofNullable(System.getenv("HADOOP_CONF_DIR")))
        .flatMap(Optional::stream)
        .flatMap(folder ->
            Stream.of(new File(folder, "core-site.xml"), new File(folder, "hdfs-site.xml")))
        .filter(File::isFile)
        .forEach(file -> settings.addResource(new Path(file.toURI())));
    flinkSettings.forEach((key, value) -> {
      if (key.startsWith(FLINK_PREFIX)) {
        settings.set(key.substring(FLINK_PREFIX.length()), value);
      }
    });
    overrides.forEach(settings::set);
    return settings;
  }
}
