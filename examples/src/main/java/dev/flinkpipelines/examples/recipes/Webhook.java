package dev.flinkpipelines.examples.recipes;

import dev.flinkpipelines.custom.AsyncSink;
import dev.flinkpipelines.failure.PipelineException;
import dev.flinkpipelines.failure.RejectedRowException;
import dev.flinkpipelines.failure.RetryLaterException;
import dev.flinkpipelines.spi.SinkSpec;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Posts lines to a URL in batches, with retries and a limit on open requests. */
public final class Webhook {
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  private Webhook() {}

  public static SinkSpec sink(URI url) {
    return AsyncSink.of(String.class, lines -> post(url, lines))
        .maxBatchSize(100)
        .maxInFlight(4)
        .build();
  }

  private static CompletableFuture<?> post(URI url, List<String> lines) {
    HttpRequest request =
        HttpRequest.newBuilder(url)
            .POST(HttpRequest.BodyPublishers.ofString(String.join("\n", lines)))
            .build();
    return HTTP.sendAsync(request, HttpResponse.BodyHandlers.discarding())
        .thenAccept(response -> {
          int status = response.statusCode();
          Optional<String> seconds =
              response
                  .headers()
                  .firstValue("Retry-After")
                  .filter(value -> value.matches("\\d{1,9}"));
          if (status == 400 || status == 422) {
            throw new RejectedRowException("HTTP " + status);
          } else if (status == 401 || status == 403) {
            throw new PipelineException("the webhook refuses the credentials.");
          } else if (status / 100 != 2) {
            throw seconds.isPresent()
                ? new RetryLaterException(Duration.ofSeconds(Long.parseLong(seconds.get())))
                : new IllegalStateException("HTTP " + status);
          }
        });
  }
}
