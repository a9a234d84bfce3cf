package dev.flinkpipelines.internal.plan;

import dev.flinkpipelines.internal.model.Scope;
import java.util.Set;

/**
 * All that a full refresh of some names comes to.
 *
 * @param scopes the flows and views that start again
 * @param tables those that are emptied
 * @param skipping the flows that go on, and leave out the rows with which those tables are rebuilt
 */
public record Refresh(Set<Scope> scopes, Set<String> tables, Set<Scope> skipping) {}
