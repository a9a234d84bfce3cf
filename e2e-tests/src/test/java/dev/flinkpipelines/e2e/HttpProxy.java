package dev.flinkpipelines.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Forwards requests to a server on loopback, except for those that a test answers itself. */
final class HttpProxy implements AutoCloseable {
  /** An answer that never comes. */
  static final Reply SILENCE = new Reply(0, "");

  record Reply(int status, String body) {}

  /** Each request as {@code METHOD /path?query}. */
  final List<String> requests = new CopyOnWriteArrayList<>();

  final Set<String> agents = ConcurrentHashMap.newKeySet();

  /** Returns the answer to a request, or null to forward it. */
  volatile Function<String, Reply> answers = _ -> null;

  volatile UnaryOperator<String> edits = UnaryOperator.identity();

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server;

  HttpProxy(String target) throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setExecutor(threads);
    server.createContext(
        "/",
        exchange -> {
          String request = exchange.getRequestMethod() + " " + exchange.getRequestURI();
          requests.add(request);
          agents.add(exchange.getRequestHeaders().getFirst("User-Agent"));
          Reply reply =
              Objects.requireNonNullElseGet(
                  answers.apply(request), () -> forward(exchange, target));
          if (!reply.equals(SILENCE)) {
            byte[] body = reply.body().getBytes(UTF_8);
            exchange.sendResponseHeaders(reply.status(), body.length == 0 ? -1 : body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
          }
        });
    server.start();
  }

  private Reply forward(HttpExchange exchange, String target) {
    try {
      HttpResponse<String> response =
          client.send(
              HttpRequest.newBuilder(URI.create(target + exchange.getRequestURI()))
                  .method(
                      exchange.getRequestMethod(),
                      HttpRequest.BodyPublishers.ofByteArray(
                          exchange.getRequestBody().readAllBytes()))
                  .header("Content-Type", "application/json")
                  .header("Authorization", exchange.getRequestHeaders().getFirst("Authorization"))
                  .build(),
              HttpResponse.BodyHandlers.ofString());
      return new Reply(response.statusCode(), edits.apply(response.body()));
    } catch (IOException | InterruptedException e) {
      return new Reply(502, e.toString());
    }
  }

  String uri() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
    client.shutdownNow();
  }
}
