package dev.flinkpipelines.testing.catalog;

import io.unitycatalog.server.service.credential.CredentialContext;
import io.unitycatalog.server.service.credential.aws.AwsCredentialGenerator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import software.amazon.awssdk.services.sts.model.Credentials;

/**
 * Vends the three lines of the file {@code credentials}, as if they were about to expire. It adds a
 * byte to the file {@code vended} each time.
 */
public final class ShortLivedCredentials implements AwsCredentialGenerator {
  /** Clients renew 30 seconds ahead. */
  private static final Duration LIFETIME = Duration.ofSeconds(31);

  @Override
  public Credentials generate(CredentialContext context) {
    try {
      List<String> lines = Files.readAllLines(Path.of("credentials"));
      Files.writeString(
          Path.of("vended"), ".", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
      return Credentials.builder()
          .accessKeyId(lines.get(0))
          .secretAccessKey(lines.get(1))
          .sessionToken(lines.get(2))
          .expiration(Instant.now().plus(LIFETIME))
          .build();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
