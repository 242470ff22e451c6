package io.github.hotaru.hotaru.executor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SetupTest {
    private static final Handler NOTHING = execution -> { };

    @Test
    void theEnvironmentFillsInGatewaysAndKey() {
        List<String> errors = new ArrayList<>();
        var environment = Map.of("HOTARU_GATEWAYS", "b:2, [::1]:1,b:2", "HOTARU_INTEGRATION_KEY", " hunter2\n");
        Settings settings = new ExecutorConfig("billing").resolve(environment::get, errors);
        assertThat(errors).isEmpty();
        assertThat(settings.gateways()).containsExactly(new Address("::1", 1), new Address("b", 2));
        assertThat(settings.key()).isEqualTo("hunter2");
        assertThat(settings.toString()).doesNotContain("hunter2");
    }

    @Test
    void everyMistakeIsReportedAtOnceBeforeAnythingIsDialled() {
        var config = new ExecutorConfig("").gateways("tcp://a:1", "a:0", "a").key("k").concurrency(0).drainTimeout(Duration.ofSeconds(-1));
        try (var executor = new HotaruExecutor(config)) {
            executor.handle("a,b", NOTHING);
            executor.handle("twice", NOTHING).declare("", new Job().id("same")).declare("", new Job().id("same").declaredAt("here"));
            executor.handle("twice", NOTHING).declare("", new Job().with("runbook", "x".repeat(Declaration.MAX_BYTES)));
            assertThatThrownBy(executor::start).isInstanceOf(HotaruException.class).hasMessageContainingAll(
                    "no name", "\"tcp://a:1\" is not", "\"a:0\" is not", "\"a\" is not", "concurrency is 0", "drain timeout",
                    "handler \"a,b\"", "offered twice", "job \"same\" of here is declared twice", "the most is 131072");
        }
    }

    @Test
    void aJobNestsItsFieldsByPathAndRefusesWhatJsonCannotHold() {
        Job job = new Job().every(Duration.ofMinutes(5)).params(Map.of("a.b", "c")).with("retry.attempts", 3).with("then.success", List.of("x"));
        assertThat(job.toJson()).isEqualTo("""
                {"params":{"a.b":"c"},"retry":{"attempts":3},"schedule":{"every":"PT5M"},"then":{"success":["x"]}}""");
        assertThatThrownBy(() -> job.with("retry.factor", Double.NaN)).hasMessageContaining("NaN is not");
        assertThatThrownBy(() -> job.with("retry", Map.of())).hasMessageContaining("overlaps");
    }

    @Test
    void aHandlerCanBeTestedWithoutHotaru() throws Exception {
        var time = ZonedDateTime.parse("2030-01-31T02:00+08:00[Asia/Shanghai]");
        Execution execution = Execution.forTest(time, Map.of("tenant", "a")).forTestOfItem(1, 2, "", "b");
        List<String> done = new ArrayList<>();
        execution.<String>batches(after -> new Execution.Batch<>(after.length() < 3 ? List.of(after) : List.of(), after + "+"), done::addAll);
        assertThat(done).containsExactly("b", "b+");
        assertThat(List.of(execution.scheduledAt(), execution.params(), execution.item())).containsExactly(time, Map.of("tenant", "a"), 1);
    }
}
