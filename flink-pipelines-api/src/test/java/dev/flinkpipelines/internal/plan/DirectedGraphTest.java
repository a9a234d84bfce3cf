package dev.flinkpipelines.internal.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class DirectedGraphTest {
  private final DirectedGraph<Character> graph = new DirectedGraph<>();

  DirectedGraphTest() {
    for (String edge : List.of("ab", "bc", "cd", "db", "cb", "de", "xy", "yy")) {
      graph.addEdge(edge.charAt(0), edge.charAt(1));
    }
  }

  @Test
  void upstreamGoesAgainstTheEdgesAndConnectionsBothWays() {
    assertThat(graph.upstream('e')).containsExactly('d', 'c', 'b', 'a');
    assertThat(graph.upstream('a')).isEmpty();
    assertThat(graph.connected(List.of('e'))).containsOnly('a', 'b', 'c', 'd', 'e');
  }

  @Test
  void aCycleIsTheShortestThroughItsNode() {
    assertThat(graph.cycleThrough('b')).contains(List.of('b', 'c', 'b'));
    assertThat(graph.cycleThrough('d')).contains(List.of('d', 'b', 'c', 'd'));
    assertThat(graph.cycleThrough('y')).contains(List.of('y', 'y'));
    assertThat(graph.cycleThrough('a')).isEmpty();
  }
}
