package dev.flinkpipelines.kafka.internal.producer;

import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.spi.FlowContext;
import javax.security.auth.login.LoginException;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.InvalidTxnTimeoutException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.apache.kafka.common.errors.UnsupportedCompressionTypeException;
import org.apache.kafka.common.errors.UnsupportedForMessageFormatException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;

/** Words the client's failures, and tells those that a restart cannot cure from the rest. */
public record KafkaErrors(FlowContext<?> flow, ProducerSettings settings) {
  public RuntimeException explain(Throwable failure) {
    for (Throwable cause = failure;
        cause != null && !(cause instanceof PipelineException);
        cause = cause.getCause()) {
      String problem = lasting(cause);
      if (problem != null) {
        return flow.fail(problem, failure);
      }
    }
    return flow.blame(failure);
  }

  private @Nullable String lasting(Throwable cause) {
    String said = " (" + cause.getMessage() + ")";
    boolean eventHubs = settings.isEventHubs();
    if (cause instanceof RecordTooLargeException || cause instanceof RecordBatchTooLargeException) {
      return "a record is too large"
          + said
          + (eventHubs
              ? ". Event Hubs takes about 1 MB."
              : ". The limits are 'kafka.max.request.size' and the topic's max.message.bytes.");
    } else if (cause instanceof SslAuthenticationException) {
      return "the TLS handshake with "
          + settings.servers()
          + " failed"
          + said
          + ". Check the 'kafka.ssl.*' options.";
    } else if (cause instanceof AuthenticationException) {
      return settings.servers() + " did not accept the credentials" + said + ".";
    } else if (cause instanceof LoginException && isRefusal(cause)) {
      return "signing in failed" + said + ".";
    } else if (cause instanceof AuthorizationException) {
      return "permission was denied"
          + said
          + (eventHubs
              ? ". Event Hubs also says this for a connection string that is wrong or is scoped to"
                  + " another hub, for a key without the Send right, and on the Basic tier, which"
                  + " has no Kafka endpoint."
              : ".");
    } else if (cause instanceof UnsupportedForMessageFormatException
        || cause instanceof UnsupportedCompressionTypeException
        || cause instanceof UnsupportedVersionException) {
      return "the broker lacks a feature that the options ask for"
          + said
          + (eventHubs
              ? ". Event Hubs has gzip compression and transactions (exactly-once) only on the"
                  + " Premium and Dedicated tiers."
              : ".");
    } else if (cause instanceof InvalidRecordException || cause instanceof InvalidTopicException) {
      return "the broker rejected a record" + said + ".";
    } else if (cause instanceof InvalidTxnTimeoutException
        || String.valueOf(cause.getMessage()).contains("transaction.max.timeout.ms")) {
      return "the broker allows only shorter transactions. Lower 'kafka.transaction.timeout.ms' to"
          + " its transaction.max.timeout.ms.";
    } else if (cause instanceof ConfigException
        && !String.valueOf(cause.getMessage()).contains("No resolvable bootstrap urls")) {
      return "the producer's settings are invalid" + said + ".";
    } else if (cause instanceof IllegalArgumentException
        && String.valueOf(cause.getMessage())
            .matches("(?s)(No serviceName defined|Could not find a 'KafkaClient' entry).*")) {
      return "SASL is not set up"
          + said
          + ". Give both 'kafka.sasl.mechanism', which is Kerberos unless it is set, and"
          + " 'kafka.sasl.jaas.config'.";
    } else if (cause instanceof KafkaException
        && String.valueOf(cause.getMessage())
            .matches("(?s)(Failed to load (SSL|PEM)|Invalid PEM).*")) {
      return "its TLS files cannot be loaded" + said + ".";
    }
    return null;
  }

  /** A token endpoint that is down may come back; one that says no will not change its mind. */
  private static boolean isRefusal(Throwable login) {
    return String.valueOf(login.getMessage())
        .matches(
            "(?is).*((HTTP|response code|status code) 40[0134]|not attempt"
                + " further|CredentialUnavailable|ClientAuthentication).*");
  }
}
