package dev.flinkpipelines.delta.internal.parquet;

import java.util.List;
import java.util.OptionalInt;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * A column to read from files, or a part of one.
 *
 * @param name as files spell it
 * @param id its field id, if that is what identifies it
 * @param path as the table spells it, for errors
 * @param type as which to read it; it may be wider than a file's
 * @param children a struct's fields, an array's element, or a map's key and value
 */
public record WantedField(
    String name, OptionalInt id, String path, LogicalType type, List<WantedField> children) {}
