package dev.flinkpipelines.row;

import java.time.Instant;

/**
 * What a quarantine sink gets for a row that was kept from its target.
 *
 * @param reason the expectation that it failed, or why its sink could not take it
 * @param row the row as JSON or, if it has no such form, as text
 */
public record QuarantinedRow(String flow, String reason, String row, Instant at) {}
