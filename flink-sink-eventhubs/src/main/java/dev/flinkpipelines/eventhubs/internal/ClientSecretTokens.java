package dev.flinkpipelines.eventhubs.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.flinkpipelines.eventhubs.TokenSupplier;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;

/** Gets tokens from Entra ID with OAuth's client credentials grant. */
record ClientSecretTokens(String authority, String tenant, String clientId, String secret)
    implements TokenSupplier {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final ObjectMapper JSON = JsonMapper.builder().build();

  @Override
  public Token get(String scope) throws IOException, InterruptedException {
    String form =
        "grant_type=client_credentials&client_id="
            + encode(clientId)
            + "&client_secret="
            + encode(secret)
            + "&scope="
            + encode(scope);
    HttpRequest request =
        HttpRequest.newBuilder(
                URI.create(
                    authority.replaceFirst("/+$", "")
                        + "/"
                        + encode(tenant)
                        + "/oauth2/v2.0/token"))
            .timeout(TIMEOUT)
            .header("Content-Type", "application/x-www-form-urlencoded")
            .POST(HttpRequest.BodyPublishers.ofString(form))
            .build();
    HttpResponse<String> response;
    try (HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()) {
      response = http.send(request, HttpResponse.BodyHandlers.ofString());
    }
    JsonNode reply = parse(response.body());
    if (!reply.hasNonNull("access_token") || reply.path("expires_in").asLong() <= 0) {
      // Only the codes: a description may repeat what was sent.
      throw new IOException(
          "Entra ID gave no token: HTTP %d, %s %s. Check the 'entra.*' options"
              .formatted(
                  response.statusCode(), reply.path("error").asText(), reply.path("error_codes")));
    }
    return new Token(
        reply.get("access_token").asText(),
        Instant.now().plusSeconds(reply.get("expires_in").asLong()));
  }

  private static JsonNode parse(String body) {
    try {
      return JSON.readTree(body);
    } catch (JacksonException _) {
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
