package dev.flinkpipelines.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.security.auth.callback.Callback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallback;

/** An OAuth token endpoint on loopback, for the client credentials grant. */
final class TokenEndpoint implements AutoCloseable {
  static final String SECRET = "SECRET-client+&=";
  private static final Map<String, Instant> ISSUED = new ConcurrentHashMap<>();

  /** The path and form of each request that got a token. */
  final List<String> requests = new CopyOnWriteArrayList<>();

  volatile Duration lifetime = Duration.ofHours(1);
  volatile Supplier<String> tokens = () -> issue(Instant.now().plus(lifetime));
  private final HttpServer server;

  TokenEndpoint() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          String form =
              URLDecoder.decode(new String(exchange.getRequestBody().readAllBytes(), UTF_8), UTF_8);
          String basic =
              Optional.ofNullable(exchange.getRequestHeaders().getFirst("Authorization"))
                  .map(header ->
                      new String(
                          Base64.getDecoder().decode(header.substring("Basic ".length())), UTF_8))
                  .orElse("");
          boolean known = form.contains("client_secret=" + SECRET) || basic.endsWith(":" + SECRET);
          if (known) {
            requests.add(exchange.getRequestURI().getPath() + "?" + form);
          }
          byte[] reply =
              (known
                      ? "{\"access_token\":\"%s\",\"expires_in\":%d}"
                          .formatted(tokens.get(), lifetime.toSeconds())
                      : "{\"error\":\"invalid_client\"}")
                  .getBytes(UTF_8);
          exchange.sendResponseHeaders(known ? 200 : 401, reply.length);
          exchange.getResponseBody().write(reply);
          exchange.close();
        });
    server.start();
  }

  String uri() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /** Makes a token that the broker accepts until it expires. */
  static String issue(Instant expiry) {
    String claims =
        "{\"sub\":\"app\",\"iat\":%d,\"exp\":%d,\"jti\":\"%s\"}"
            .formatted(Instant.now().getEpochSecond(), expiry.getEpochSecond(), UUID.randomUUID());
    String token =
        Stream.of("{\"alg\":\"none\"}", claims)
                .map(part ->
                    Base64.getUrlEncoder().withoutPadding().encodeToString(part.getBytes(UTF_8)))
                .collect(joining("."))
            + ".SECRET";
    ISSUED.put(token, expiry);
    return token;
  }

  @Override
  public void close() {
    server.stop(0);
  }

  /** The broker's side. */
  public static final class Validator implements AuthenticateCallbackHandler {
    private record Token(
        String value, long lifetimeMs, String principalName, Set<String> scope, Long startTimeMs)
        implements OAuthBearerToken {}

    @Override
    public void handle(Callback[] callbacks) {
      if (callbacks[0] instanceof OAuthBearerValidatorCallback check) {
        Instant expiry = ISSUED.getOrDefault(check.tokenValue(), Instant.MIN);
        if (expiry.isAfter(Instant.now())) {
          check.token(new Token(check.tokenValue(), expiry.toEpochMilli(), "app", Set.of(), null));
        } else {
          check.error("invalid_token", null, null);
        }
      }
    }

    @Override
    public void configure(
        Map<String, ?> settings, String mechanism, List<AppConfigurationEntry> jaas) {}

    @Override
    public void close() {}
  }
}
