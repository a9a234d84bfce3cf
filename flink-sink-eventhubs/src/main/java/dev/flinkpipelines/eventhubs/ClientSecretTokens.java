package dev.flinkpipelines.eventhubs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Gets tokens from Entra ID with OAuth's client credentials grant. */
record ClientSecretTokens(String authority, String tenant, String clientId, String secret)
    implements TokenSupplier {
  private static final int TIMEOUT_MILLIS = 30_000;
  private static final ObjectMapper JSON = JsonMapper.builder().build();

  @Override
  public Token get(String scope) throws IOException {
    String form =
        "grant_type=client_credentials&client_id="
            + encode(clientId)
            + "&client_secret="
            + encode(secret)
            + "&scope="
            + encode(scope);
    // Java 17's HttpClient cannot be closed, and its thread would outlive the job.
    var http =
        (HttpURLConnection)
            URI.create(
                    authority.replaceFirst("/+$", "") + "/" + encode(tenant) + "/oauth2/v2.0/token")
                .toURL()
                .openConnection();
    http.setConnectTimeout(TIMEOUT_MILLIS);
    http.setReadTimeout(TIMEOUT_MILLIS);
    http.setInstanceFollowRedirects(false);
    http.setRequestProperty("Content-Type", "application/x-www-form-urlencoded");
    http.setDoOutput(true);
    try {
      try (OutputStream out = http.getOutputStream()) {
        out.write(form.getBytes(UTF_8));
      }
      int status = http.getResponseCode();
      JsonNode reply =
          parse(
              status == HttpURLConnection.HTTP_OK ? http.getInputStream() : http.getErrorStream());
      if (!reply.hasNonNull("access_token") || reply.path("expires_in").asLong() <= 0) {
        // Only the codes: a description may repeat what was sent.
        throw new IOException(
            "Entra ID gave no token: HTTP %d, %s %s. Check the 'entra.*' options"
                .formatted(status, reply.path("error").asText(), reply.path("error_codes")));
      }
      return new Token(
          reply.get("access_token").asText(),
          Instant.now().plusSeconds(reply.get("expires_in").asLong()));
    } finally {
      http.disconnect();
    }
  }

  private static JsonNode parse(@Nullable InputStream body) throws IOException {
    try {
      return body == null ? JSON.missingNode() : JSON.readTree(body);
    } catch (JacksonException notJson) {
      return JSON.missingNode();
    }
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8);
  }

  @Override
  public String toString() {
    return "ClientSecretTokens[" + clientId + "]";
  }
}
