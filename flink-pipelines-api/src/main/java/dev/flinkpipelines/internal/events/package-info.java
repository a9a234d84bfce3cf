/** The event log: what each run did, counted exactly, kept in storage, and sent to a sink. */
@NullMarked
package dev.flinkpipelines.internal.events;

import org.jspecify.annotations.NullMarked;
