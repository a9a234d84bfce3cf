package dev.flinkpipelines.examples.recipes;

import static java.util.Objects.requireNonNull;

import dev.flinkpipelines.BatchHandler;
import dev.flinkpipelines.MicroBatch;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Adds each batch's orders to totals in PostgreSQL. Adding twice would be wrong, so the batch's id
 * goes into the same transaction, and a batch that is already there is skipped.
 */
public final class CustomerTotals implements BatchHandler<Order> {
  public static final String TABLES =
      """
      CREATE TABLE totals (customer text PRIMARY KEY, amount bigint);
      CREATE TABLE batches (stream text, id bigint, PRIMARY KEY (stream, id))\
      """;
  private static final long serialVersionUID = 1L;

  private final String url;
  private transient @Nullable Connection connection;

  public CustomerTotals(String url) {
    this.url = url;
  }

  @Override
  public void open() throws SQLException, ClassNotFoundException {
    // On a cluster, JDBC does not find a driver in the job's JAR by itself.
    Class.forName("org.postgresql.Driver");
    connection = DriverManager.getConnection(url);
    connection.setAutoCommit(false);
  }

  @Override
  public void handle(MicroBatch<Order> batch) throws SQLException {
    Connection database = requireNonNull(connection);
    try (PreparedStatement claim =
            database.prepareStatement("INSERT INTO batches VALUES (?, ?) ON CONFLICT DO NOTHING");
        PreparedStatement upsert =
            database.prepareStatement(
                "INSERT INTO totals VALUES (?, ?) ON CONFLICT (customer) DO UPDATE SET amount ="
                    + " totals.amount + excluded.amount")) {
      claim.setString(1, batch.streamId());
      claim.setLong(2, batch.id());
      if (claim.executeUpdate() == 1) {
        for (Order order : batch) {
          upsert.setString(1, order.customer());
          upsert.setLong(2, order.amount());
          upsert.addBatch();
        }
        upsert.executeBatch();
      }
      database.commit();
    }
  }

  @Override
  public void close() throws SQLException {
    requireNonNull(connection).close();
  }
}
