package io.github.hotaru.hotaru.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.github.hotaru.hotaru.executor.HandlerWrapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.actuate.health.Status;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.support.GenericApplicationContext;

@Timeout(value = 90, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class HotaruAutoConfigurationTest {
    private final OneTriggerGateway gateway = new OneTriggerGateway();
    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(HotaruAutoConfiguration.class, LifecycleAutoConfiguration.class))
            .withPropertyValues("hotaru.executor.name=billing", "hotaru.executor.key=k", "hotaru.executor.gateways=" + gateway.address(),
                    "hotaru.executor.startup-timeout=0s");
    private final List<String> events = new CopyOnWriteArrayList<>();
    private final CountDownLatch working = new CountDownLatch(1);

    HotaruAutoConfigurationTest() throws IOException {
    }

    class Slow implements DisposableBean {
        @HotaruJob(handler = "work", declare = false)
        void work() throws InterruptedException {
            working.countDown();
            gateway.awaitDrain();
            events.add("worked");
        }

        @Override
        public void destroy() {
            events.add("destroyed");
        }
    }

    /** Is in the executor's phase, and is stopped before it. */
    class StopsAfterTheDrainBegins implements SmartLifecycle {
        private boolean running;

        @Override
        public void start() {
            running = true;
        }

        @Override
        public void stop() {
            assertThatCode(gateway::awaitDrain).doesNotThrowAnyException();
            events.add("stopped");
            running = false;
        }

        @Override
        public boolean isRunning() {
            return running;
        }
    }

    @AfterEach
    void closeGateway() throws IOException {
        gateway.close();
    }

    private HandlerWrapper wrapper(String name) {
        return (execution, handler) -> {
            events.add(name);
            handler.handle(execution);
        };
    }

    @Test
    void aWrappedHandlerFinishesBeforeItsBeanIsDestroyed() {
        gateway.open();
        runner.withBean("outer", HandlerWrapper.class, () -> wrapper("outer")).withBean("inner", HandlerWrapper.class, () -> wrapper("inner"))
                .withBean(Slow.class, Slow::new).withPropertyValues("spring.lifecycle.timeout-per-shutdown-phase=0s").run(context -> {
                    working.await();
                    assertThat(context.getBean(HealthIndicator.class).health().getStatus()).isEqualTo(Status.UP);
                });
        assertThat(events).containsExactly("outer", "inner", "worked", "destroyed");
    }

    @Test
    void theDrainDoesNotWaitForABeanThatIsSlowToStop() {
        gateway.open();
        runner.withBean(StopsAfterTheDrainBegins.class, StopsAfterTheDrainBegins::new).withBean(Slow.class, Slow::new)
                .run(context -> working.await());
        assertThat(events).containsExactlyInAnyOrder("stopped", "worked", "destroyed").endsWith("destroyed");
    }

    @Test
    void closingAChildContextLeavesTheExecutorRunning() {
        runner.run(context -> {
            try (var child = new GenericApplicationContext(context.getSourceApplicationContext())) {
                child.refresh();
            }
            assertThat(context.getBean(HotaruLifecycle.class).status().running()).isTrue();
        });
    }

    @Test
    void theApplicationStartsWhileHotaruIsSilentAndIsDown() {
        runner.run(context -> {
            HealthIndicator indicator = context.getBean(HealthIndicator.class);
            Health health = indicator.health();
            assertThat(health.getStatus()).isEqualTo(Status.DOWN);
            assertThat(health.getDetails().get("unreachable").toString()).contains(gateway.address());
            context.stop();
            assertThat(indicator.health().getStatus()).isEqualTo(Status.OUT_OF_SERVICE);
            context.start();
            assertThat(context.getBean(HotaruLifecycle.class).status().running()).isTrue();
        });
    }

    @Test
    void actuatorIsOptional() {
        runner.withClassLoader(new FilteredClassLoader("org.springframework.boot.actuate"))
                .run(context -> assertThat(context).hasSingleBean(HotaruLifecycle.class).doesNotHaveBean("hotaruHealthIndicator"));
        runner.withPropertyValues("management.health.hotaru.enabled=false")
                .run(context -> assertThat(context).hasSingleBean(HotaruLifecycle.class).doesNotHaveBean("hotaruHealthIndicator"));
    }

    @Test
    void aMissingNameOrKeyStopsTheStartUnlessTheExecutorIsOff() {
        ApplicationContextRunner nameless = runner.withPropertyValues("hotaru.executor.name=");
        nameless.run(context -> assertThat(context).getFailure().hasMessageContaining("hotaru.executor.name is not set"));
        nameless.withPropertyValues("hotaru.executor.enabled=false").run(context -> assertThat(context).doesNotHaveBean(HotaruLifecycle.class));
        runner.withPropertyValues("hotaru.executor.key=${absent}")
                .run(context -> assertThat(context).getFailure().hasMessageContaining("hotaru.executor.key is a placeholder"));
        runner.withPropertyValues("hotaru.executor.name=billing-${absent}")
                .run(context -> assertThat(context).getFailure().hasMessageContaining("hotaru.executor.name is a placeholder"));
    }

    @Test
    void theMetadataDescribesTheProperties() throws IOException {
        assertThat(Files.readString(Path.of("target/classes/META-INF/spring-configuration-metadata.json"), UTF_8))
                .contains("hotaru.executor.drain-timeout", "Integration key.", "management.health.hotaru.enabled");
    }
}
