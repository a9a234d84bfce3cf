package dev.flinkpipelines.eventhubs.internal;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.eventhubs.TokenSupplier;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.UnsupportedCallbackException;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerTokenCallback;
import org.jspecify.annotations.Nullable;

/**
 * Hands a {@link TokenSupplier}'s tokens to Kafka, which creates it and schedules the refreshes.
 */
public final class TokenCallback implements AuthenticateCallbackHandler {
  private static final String SOURCE = "flink.pipelines.token.source";

  private @Nullable Source source;

  private record Source(TokenSupplier supplier, String scope) {}

  private record Bearer(String value, long lifetimeMs, Long startTimeMs)
      implements OAuthBearerToken {
    @Override
    public Set<String> scope() {
      return Set.of();
    }

    @Override
    public String principalName() {
      return "entra";
    }

    @Override
    public String toString() {
      return "Bearer";
    }
  }

  static Map<String, Object> producerSettings(String host, TokenSupplier supplier) {
    return Map.of(
        "bootstrap.servers",
        host + ":9093",
        "security.protocol",
        "SASL_SSL",
        "sasl.mechanism",
        "OAUTHBEARER",
        // Kafka shares one login between all clients with the same line, whatever their suppliers.
        "sasl.jaas.config",
        OAuthBearerLoginModule.class.getName() + " required login=\"" + UUID.randomUUID() + "\";",
        "sasl.login.callback.handler.class",
        TokenCallback.class,
        SOURCE,
        new Source(supplier, "https://" + host + "/.default"));
  }

  @Override
  public void configure(
      Map<String, ?> settings, String mechanism, List<AppConfigurationEntry> jaas) {
    source = (Source) settings.get(SOURCE);
  }

  @Override
  public void handle(Callback[] callbacks) throws UnsupportedCallbackException {
    for (Callback callback : callbacks) {
      if (!(callback instanceof OAuthBearerTokenCallback request)) {
        throw new UnsupportedCallbackException(callback);
      }
      try {
        TokenSupplier.Token token = requireNonNull(source).supplier().get(source.scope());
        request.token(
            new Bearer(
                token.value(), token.expiresAt().toEpochMilli(), System.currentTimeMillis()));
      } catch (Exception e) {
        // Kafka would swallow a thrown exception, but it reports this.
        request.error("no_token", e.toString(), null);
      }
    }
  }

  @Override
  public void close() {}
}
