package dev.flinkpipelines.e2e;

import static dev.flinkpipelines.e2e.Rig.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.flinkpipelines.delta.DeltaSource;
import dev.flinkpipelines.row.QuarantinedRow;
import dev.flinkpipelines.testkit.MemorySink;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What Jackson would not write reaches no sink. */
class IgnoredFieldsITCase {
  @RegisterExtension final Rig rig = new Rig();
  private final Table table = new Table(rig.path("table"));

  public record Login(
      String user,
      @JsonIgnore String password,
      @JsonIgnore int pin,
      @JsonIgnore(false) BigDecimal credit) {}

  @JsonIgnoreProperties("listed")
  public static final class Account {
    public Login login = new Login("ada", "SECRET", 1234, BigDecimal.ONE);
    public Map<String, Object> extra = new HashMap<>(Map.of("login", login));
    public String listed = "SECRET";

    @JsonProperty(access = JsonProperty.Access.WRITE_ONLY)
    public String token = "SECRET";

    private String hash = "SECRET";

    @JsonIgnore
    public String getHash() {
      return hash;
    }

    public void setHash(String hash) {
      this.hash = hash;
    }
  }

  @Test
  void neitherKafkaNorDeltaGetsThem() throws Exception {
    String topic = Broker.topic(1);
    rig.write(Broker.sink(topic).json().build(), env -> env.fromData(new Account()));
    rig.write(table.sink().build(), env -> env.fromData(new Account()));
    assertThat(Broker.values(topic))
        .containsExactly(
            "{\"login\":{\"user\":\"ada\",\"credit\":1.000000000000000000},\"extra\":{\"login\":{\"credit\":1,\"user\":\"ada\"}}}");
    assertThat(table.actions("metaData").getLast().toString())
        .doesNotContain("password", "pin", "listed", "token", "hash");
    assertThat(
            rig.read(DeltaSource.of(table.options("endingVersion=1"), Account.class))
                .getFirst()
                .login)
        .isEqualTo(new Login("ada", null, 0, BigDecimal.ONE.setScale(18)));
  }

  @Test
  void aQuarantineDoesNotEvenForARowThatHasNoJson() throws Exception {
    try (var bad = new MemorySink<QuarantinedRow>()) {
      rig.define(
              table.sink().build(),
              env -> env.fromData(new Login("ada", "SECRET", 1234, new BigDecimal("1E+30"))))
          .quarantineRejects("bad");
      rig.pipeline.createSink("bad", bad.spec());
      rig.pipeline.run();
      assertThat(bad.rows())
          .extracting(QuarantinedRow::row)
          .containsExactly("Login[user=ada, credit=1E+30]");
    }
  }

  @Test
  void aHandlerGetsItsElementsWhole() throws Exception {
    Shared<Queue<String>> passwords = Shared.of(new ConcurrentLinkedQueue<>());
    rig.define()
        .foreachBatchSink(
            "out",
            Login.class,
            batch -> batch.forEach(login -> passwords.get().add(login.password())));
    rig.pipeline.appendFlow("rows", "out", rig.env.fromData(new Login("ada", "SECRET", 0, null)));
    rig.pipeline.run();
    assertThat(passwords.get()).containsExactly("SECRET");
  }

  public record User(String name, String password) {}

  public record Owned(
      @JsonIgnoreProperties("password") List<User> owners,
      Renamed renamed,
      Map<String, Object> extra) {}

  interface Exposing {
    @JsonProperty
    String getPin();
  }

  @JsonIgnoreProperties("pass_word")
  public static final class Renamed implements Exposing {
    public int id = 1;

    @JsonProperty("pass_word")
    public String password = "SECRET";

    public String pin = "SECRET";
    public String key = "SECRET";

    @JsonIgnore
    @Override
    public String getPin() {
      return pin;
    }

    @JsonIgnore
    public void setKey(String key) {
      this.key = key;
    }
  }

  @Test
  void membersRenamesOverridesAndSettersHideFieldsToo() throws Exception {
    var inner = new Owned(List.of(new User("bob", "SECRET")), null, null);
    rig.write(
        table.sink().build(),
        env ->
            env.fromData(
                new Owned(
                    List.of(new User("ada", "SECRET")),
                    new Renamed(),
                    new HashMap<>(Map.of("inner", inner)))));
    assertThat(table.actions("metaData").getLast().toString())
        .doesNotContain("password", "pin", "key");
    Owned read = rig.read(DeltaSource.of(table.options("endingVersion=1"), Owned.class)).getFirst();
    assertThat(read.owners()).containsExactly(new User("ada", null));
    assertThat(read.extra().toString()).contains("bob").doesNotContain("SECRET");
  }

  public record Visit(String user, @JsonIgnore String password) {}

  public record Trip(int id, Visit visit) {}

  public record Held(@JsonIgnoreProperties("password") User owner) {}

  public record Vault(Held held) {}

  @Test
  void theTableApiDoesNotBringThemBack() throws Exception {
    rig.write(
        table.sink().build(),
        env -> {
          var sql = StreamTableEnvironment.create(env);
          return sql.toDataStream(
              sql.fromDataStream(env.fromData(new Visit("ada", "SECRET"))), Visit.class);
        });
    assertThat(table.lines()).containsExactly("[ada]");

    var visit = new Visit("ada", "SECRET");
    var held = new Held(new User("ada", "SECRET"));
    Map.of(
            visit,
            "'password'",
            new Trip(1, visit),
            "'visit.password'",
            held,
            "'owner.password'",
            new Vault(held),
            "'held.owner.password'")
        .forEach((element, column) -> {
          rig.define().createSink("out", table.sink().build());
          rig.pipeline.appendFlow(
              "rows",
              "out",
              StreamTableEnvironment.create(rig.env).fromDataStream(rig.env.fromData(element)));
          assertRefused(rig.pipeline::validate).hasMessageContainingAll(column, "ignored");
        });
  }
}
