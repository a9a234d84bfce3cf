package dev.flinkpipelines.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.flinkpipelines.delta.DeltaSource;
import dev.flinkpipelines.row.QuarantinedRow;
import dev.flinkpipelines.testkit.MemorySink;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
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
}
