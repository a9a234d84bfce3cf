package dev.flinkpipelines.internal.plan;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Nodes and the edges between them. Every answer is in the order in which the edges were added. */
final class DirectedGraph<N> {
  private final Map<N, Set<N>> successors = new HashMap<>();
  private final Map<N, Set<N>> predecessors = new HashMap<>();

  void addEdge(N from, N to) {
    successors.computeIfAbsent(from, _ -> new LinkedHashSet<>()).add(to);
    predecessors.computeIfAbsent(to, _ -> new LinkedHashSet<>()).add(from);
  }

  List<N> predecessors(N node) {
    return List.copyOf(predecessors.getOrDefault(node, Set.of()));
  }

  private List<N> successors(N node) {
    return List.copyOf(successors.getOrDefault(node, Set.of()));
  }

  /** Returns the nodes from which a path leads to this one. */
  Set<N> upstream(N node) {
    return walk(predecessors(node), this::predecessors).keySet();
  }

  /** Returns these nodes and all that edges in either direction connect them to. */
  Set<N> connected(Collection<N> nodes) {
    return new LinkedHashSet<>(
        walk(
                nodes,
                node ->
                    Stream.concat(successors(node).stream(), predecessors(node).stream()).toList())
            .keySet());
  }

  /** Returns a shortest path from a node back to itself, with that node at both ends. */
  Optional<List<N>> cycleThrough(N node) {
    Map<N, N> next = walk(List.of(node), this::predecessors);
    return next.keySet().stream()
        .filter(successors(node)::contains)
        .findFirst()
        .map(first -> {
          List<N> cycle = new ArrayList<>(List.of(node, first));
          while (!cycle.getLast().equals(node)) {
            cycle.add(requireNonNull(next.get(cycle.getLast())));
          }
          return cycle;
        });
  }

  /**
   * Returns each node that can be reached, nearest first, with the one that it was reached from.
   */
  private Map<N, N> walk(Collection<N> start, Function<N, List<N>> neighbours) {
    Map<N, N> reached = new LinkedHashMap<>();
    start.forEach(node -> reached.put(node, node));
    Deque<N> open = new ArrayDeque<>(start);
    while (!open.isEmpty()) {
      N node = open.remove();
      for (N neighbour : neighbours.apply(node)) {
        if (reached.putIfAbsent(neighbour, node) == null) {
          open.add(neighbour);
        }
      }
    }
    return reached;
  }
}
