package dev.flinkpipelines.delta.internal.table.catalog;

import dev.flinkpipelines.failure.PipelineException;
import io.delta.kernel.exceptions.InvalidTableException;
import io.delta.kernel.exceptions.UnsupportedProtocolVersionException;
import io.delta.kernel.exceptions.UnsupportedTableFeatureException;
import io.unitycatalog.client.ApiException;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.util.ExceptionUtils;

/** Tells the catalog's refusals, which no restart can cure, from its other failures. */
record CatalogErrors(TableName name, String uri) {
  private static final Pattern QUOTED_STATUS = Pattern.compile("\\(HTTP (40[13])\\)");

  /** Throws what no restart can cure, and returns the rest. */
  IOException explain(Exception failure, String action) {
    if (failure instanceof PipelineException
        || failure instanceof UnsupportedTableFeatureException
        || failure instanceof UnsupportedProtocolVersionException
        || failure instanceof InvalidTableException) {
      throw (RuntimeException) failure;
    }
    throwIfRefused(failure, action);
    return new IOException(subject(action) + failure, failure);
  }

  void throwIfRefused(Exception failure, String action) {
    String said = reply(failure).map(ApiException::getResponseBody).orElse("");
    String problem =
        switch (status(failure)) {
          case 400 -> "it rejected the request. " + said;
          case 401 ->
              "it did not accept the credentials. Check the 'catalog.token' or 'catalog.oauth.*'"
                  + " options.";
          case 403 ->
              "permission was denied. The principal needs USE CATALOG and USE SCHEMA, with SELECT"
                  + " and MODIFY on the table or CREATE TABLE on the schema. Databricks also asks"
                  + " for external data access on the metastore and for EXTERNAL USE SCHEMA, and"
                  + " for a new external table EXTERNAL USE LOCATION and CREATE EXTERNAL TABLE on"
                  + " its location. "
                  + said;
          case 404 ->
              "catalog '%s' or its schema '%s' does not exist. Create them first. %s"
                  .formatted(name.catalog(), name.schema(), said);
          default ->
              ExceptionUtils.findThrowable(
                          failure,
                          cause ->
                              String.valueOf(cause.getMessage())
                                  .matches(
                                      "(?s)Failed to fetch OAuth token. HTTP status: 40[013].*"))
                      .isPresent()
                  ? "the token endpoint did not accept the client. Check the 'catalog.oauth.*'"
                      + " options."
                  : null;
        };
    if (problem != null) {
      throw new PipelineException(subject(action) + problem);
    }
  }

  /** Databricks lets other engines write only those managed tables that have catalog commits. */
  void throwIfReadOnly(IOException noCredentials) {
    if (status(noCredentials) == 400) {
      throw new PipelineException(
          subject("vend write credentials for")
              + "it is a managed table without catalog commits. Run: ALTER TABLE %s SET TBLPROPERTIES ('delta.feature.catalogManaged' = 'supported'). %s"
                  .formatted(
                      name, reply(noCredentials).map(ApiException::getResponseBody).orElse("")));
    }
  }

  /** Returns 0 if there was no reply. For a refused commit, only the message has the status. */
  static int status(Exception failure) {
    Matcher quoted = QUOTED_STATUS.matcher(String.valueOf(failure.getMessage()));
    return reply(failure)
        .map(ApiException::getCode)
        .orElseGet(() -> quoted.find() ? Integer.parseInt(quoted.group(1)) : 0);
  }

  private static Optional<ApiException> reply(Exception failure) {
    return ExceptionUtils.findThrowable(failure, ApiException.class);
  }

  private String subject(String action) {
    return "Unity Catalog at %s would not %s table %s: ".formatted(uri, action, name);
  }
}
