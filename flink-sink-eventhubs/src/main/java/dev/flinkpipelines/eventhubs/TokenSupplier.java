package dev.flinkpipelines.eventhubs;

import java.io.Serializable;
import java.time.Instant;

/**
 * Supplies Entra ID access tokens, from azure-identity for example. It runs on the TaskManagers,
 * and is called again before each token expires.
 */
@FunctionalInterface
public interface TokenSupplier extends Serializable {
  /** An access token and the time at which it expires. */
  record Token(String value, Instant expiresAt) {
    @Override
    public String toString() {
      return "Token[expiresAt=" + expiresAt + "]";
    }
  }

  /** Returns a token for a scope of the form {@code https://<namespace host>/.default}. */
  Token get(String scope) throws Exception;
}
