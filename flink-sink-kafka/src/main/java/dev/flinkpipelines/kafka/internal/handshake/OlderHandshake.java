package dev.flinkpipelines.kafka.internal.handshake;

import java.io.IOException;
import java.security.KeyStore;
import java.security.NoSuchAlgorithmException;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.SslConfigs;
import org.apache.kafka.common.security.auth.SslEngineFactory;
import org.jspecify.annotations.Nullable;

/** The plug-in that puts a {@link RewritingEngine} around the engines that a client would use. */
public final class OlderHandshake implements SslEngineFactory {
  private static final String PROTOCOL = AdminClientConfig.SECURITY_PROTOCOL_CONFIG;
  private static final String FACTORY = SslConfigs.SSL_ENGINE_FACTORY_CLASS_CONFIG;

  /** The factory that does the encrypting. It is absent if the user has asked for none. */
  private static final String TLS_FACTORY = "flink.pipelines.tls.factory";

  /** The default that the client's documentation gives for {@link #FACTORY}. */
  private static final String DEFAULT_FACTORY =
      "org.apache.kafka.common.security.ssl.DefaultSslEngineFactory";

  private @Nullable SslEngineFactory tls;

  /** Changes a client's settings so that it uses this plug-in, and is as secure as it was. */
  public static void install(Properties client) {
    String protocol = client.getProperty(PROTOCOL, "PLAINTEXT");
    if (protocol.endsWith("PLAINTEXT")) {
      // The emulator speaks no TLS, and the client asks for an engine only if it expects TLS.
      client.put(PROTOCOL, protocol.replace("PLAINTEXT", "SSL"));
    } else {
      client.put(TLS_FACTORY, client.getOrDefault(FACTORY, DEFAULT_FACTORY));
    }
    client.put(FACTORY, OlderHandshake.class);
  }

  @Override
  public void configure(Map<String, ?> settings) {
    if (ConfigDef.parseType(TLS_FACTORY, settings.get(TLS_FACTORY), ConfigDef.Type.CLASS)
        instanceof Class<?> factory) {
      try {
        tls = factory.asSubclass(SslEngineFactory.class).getConstructor().newInstance();
      } catch (ReflectiveOperationException e) {
        throw new KafkaException("Cannot create " + factory.getName(), e);
      }
      tls.configure(settings);
    }
  }

  @Override
  public SSLEngine createClientSslEngine(String host, int port, String endpointIdentification) {
    try {
      return new RewritingEngine(
          tls == null
              ? new CleartextEngine(SSLContext.getDefault().createSSLEngine(host, port))
              : tls.createClientSslEngine(host, port, endpointIdentification));
    } catch (NoSuchAlgorithmException e) {
      throw new KafkaException(e);
    }
  }

  @Override
  public SSLEngine createServerSslEngine(String host, int port) {
    throw new UnsupportedOperationException("Only clients open with a handshake");
  }

  /** Only brokers are reconfigured while they run. */
  @Override
  public boolean shouldBeRebuilt(Map<String, Object> settings) {
    return false;
  }

  @Override
  public Set<String> reconfigurableConfigs() {
    return Set.of();
  }

  @Override
  public @Nullable KeyStore keystore() {
    return tls == null ? null : tls.keystore();
  }

  @Override
  public @Nullable KeyStore truststore() {
    return tls == null ? null : tls.truststore();
  }

  @Override
  public void close() throws IOException {
    if (tls != null) {
      tls.close();
    }
  }
}
