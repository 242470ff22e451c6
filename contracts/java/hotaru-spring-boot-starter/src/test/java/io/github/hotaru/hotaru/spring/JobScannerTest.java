package io.github.hotaru.hotaru.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.hotaru.hotaru.executor.Execution;
import io.github.hotaru.hotaru.executor.Job;
import java.io.IOException;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.scheduling.annotation.Async;

class JobScannerTest {
    private static final Execution EXECUTION = Execution.forTest(ZonedDateTime.parse("2030-01-31T02:00Z"), Map.of());

    private final DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
    private final List<String> advised = new ArrayList<>();

    interface Work {
        void work(Execution execution) throws IOException;
    }

    static class Failing implements Work {
        private int runs;

        @Override
        @HotaruJob
        public void work(Execution execution) throws IOException {
            runs++;
            throw new IOException("run " + runs);
        }
    }

    static class Everything {
        @HotaruJob(key = "${region}", name = "n", groupId = "g", owner = "o", runbook = "r", labels = "l=1", cron = "${cron}", zoneId = "UTC",
                dialect = "quartz", dst = "wall", start = "s", end = "e", calendar = "c", spread = "1s", parameters = "url=a=${region}",
                secretParameters = "url", misfire = "catch-up", misfireGrace = "2s", misfireLimit = 3, overlap = "queue", overlapLimit = 4,
                dispatchMode = "sharding", selector = "z=1", route = "first", routingKey = "${region}", items = 5, itemParameters = "0=a",
                allocation = "dynamic", perInstance = 6, complete = "any", retryAttempts = 7, retryBackoff = "8s", retryFactor = 1.5,
                retryMaxBackoff = "9s", retryScope = "all", onLost = "fail", startWithin = "10s", timeout = "11s", onSuccess = "a",
                onFailure = "b", alertDeadline = "04:00", alertChannels = "ch", alertMute = true, retention = "7d", startPaused = true,
                lostAfter = "12m", handler = "h")
        @HotaruJob(handler = "h", id = "other", every = "1m", delay = "2m", at = "t")
        @HotaruJob(handler = "h", key = "off", cron = "${absent:-}", zoneId = "UTC")
        @HotaruJob(handler = "h", key = "rate", cron = "-", dialect = "quartz", every = "1m", zoneId = "UTC")
        @HotaruJob(handler = "bare", declare = false)
        void all() {
        }
    }

    static class Wrong {
        @HotaruJob
        int returns() {
            return 0;
        }

        @HotaruJob
        void takes(String text) {
        }

        @HotaruJob
        static void shared() {
        }

        @Async
        @HotaruJob
        void later() {
        }

        @HotaruJob(cron = "0 0 2 * * *")
        void zoneless() {
        }

        @HotaruJob(cron = "${absent}", zoneId = "UTC")
        void unresolved() {
        }

        @HotaruJob(cron = "${absent:}", zoneId = "UTC")
        void blank() {
        }

        @HotaruJob(parameters = "tenant")
        void unpaired() {
        }

        @HotaruJob
        void twin() {
        }

        @HotaruJob
        void twin(Execution execution) {
        }
    }

    static class Hidden extends Failing {
        @HotaruJob
        public final void hidden() {
        }
    }

    private List<JobScanner.Found> scan() {
        var environment = new StandardEnvironment();
        environment.getPropertySources().addFirst(new MapPropertySource("test", Map.of("region", "eu", "cron", "0 0 2 * * ?")));
        return new JobScanner(beans, environment::resolveRequiredPlaceholders).scan();
    }

    private void addProxied(Object target, boolean byClass) {
        var proxies = new ProxyFactory(target);
        proxies.setProxyTargetClass(byClass);
        proxies.addAdvice((MethodInterceptor) call -> {
            advised.add(call.getMethod().getName());
            return call.proceed();
        });
        beans.registerSingleton("proxied", proxies.getProxy());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aProxiedBeanIsNamedByItsOwnClassAndCalledThroughItsAdvice(boolean byClass) {
        addProxied(new Failing(), byClass);
        JobScanner.Found found = scan().get(0);
        assertThat(found.jobs()).map(Job::toJson).containsExactly("{\"id\":\"" + Failing.class.getName() + "#work\"}");
        assertThatThrownBy(() -> found.handler().handle(EXECUTION)).isInstanceOf(IOException.class).hasMessage("run 1");
        assertThat(advised).containsExactly("work");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aMethodThatItsProxyCannotPassOnIsRefused(boolean byClass) {
        addProxied(new Hidden(), byClass);
        assertThatThrownBy(this::scan).hasMessageContainingAll("Hidden#hidden: its bean", byClass ? "private or final" : "interfaces");
    }

    @ParameterizedTest
    @ValueSource(strings = {"singleton", "prototype"})
    void aLazyBeanIsFoundAndKeepsItsScope(String scope) {
        var definition = new RootBeanDefinition(Failing.class);
        definition.setLazyInit(true);
        definition.setScope(scope);
        beans.registerBeanDefinition("lazy", definition);
        JobScanner.Found found = scan().get(0);
        assertThatThrownBy(() -> found.handler().handle(EXECUTION)).hasMessage("run 1");
        assertThatThrownBy(() -> found.handler().handle(EXECUTION)).hasMessage("singleton".equals(scope) ? "run 2" : "run 1");
    }

    @Test
    void everyAttributeReachesItsField() {
        beans.registerSingleton("everything", new Everything());
        List<JobScanner.Found> found = scan();
        assertThat(found).map(JobScanner.Found::name).containsExactly("h", "bare");
        assertThat(found.get(1).jobs()).isEmpty();
        assertThat(found.get(0).jobs()).map(Job::toJson).containsExactly("""
                {"alerts":{"channels":["ch"],"deadline":"04:00","mute":true},\
                "dispatch":{"allocation":"dynamic","complete":"any","itemParams":{"0":"a"},"items":5,"key":"${region}","mode":"sharding",\
                "perInstance":6,"route":"first","selector":{"z":"1"}},"group":"g","id":"h:eu","labels":{"l":"1"},"lostAfter":"12m",\
                "misfire":{"grace":"2s","limit":3,"policy":"catch-up"},"name":"n","onLost":"fail","overlap":{"limit":4,"policy":"queue"},\
                "owner":"o","params":{"url":"a=eu"},"retention":"7d",\
                "retry":{"attempts":7,"backoff":"8s","factor":1.5,"maxBackoff":"9s","scope":"all"},"runbook":"r",\
                "schedule":{"calendar":"c","cron":"0 0 2 * * ?","dialect":"quartz","dst":"wall","end":"e","spread":"1s","start":"s","zone":"UTC"},\
                "secretParams":["url"],"startPaused":true,"startWithin":"10s","then":{"failure":["b"],"success":["a"]},"timeout":"11s"}""",
                "{\"id\":\"other\",\"schedule\":{\"at\":\"t\",\"delay\":\"2m\",\"every\":\"1m\"}}", "{\"id\":\"h:off\"}",
                "{\"id\":\"h:rate\",\"schedule\":{\"every\":\"1m\",\"zone\":\"UTC\"}}");
    }

    @Test
    void everyMistakeIsReportedWithItsMethod() {
        beans.registerSingleton("wrong", new Wrong());
        assertThatThrownBy(this::scan).hasMessageContainingAll("Wrong#returns: it must return void", "Wrong#takes: it must",
                "Wrong#shared: it cannot be static", "Wrong#later: it cannot be @Async", "Wrong#zoneless: cron needs a zoneId",
                "Wrong#unresolved: Could not resolve placeholder 'absent'", "Wrong#blank: cron ${absent:} is empty",
                "Wrong#unpaired: parameters: \"tenant\" is not", "Wrong#twin: its handler's name");
    }
}
