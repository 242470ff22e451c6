package io.github.hotaru.hotaru.spring;

import io.github.hotaru.hotaru.executor.ExecutorConfig;
import io.github.hotaru.hotaru.executor.ExecutorStatus;
import io.github.hotaru.hotaru.executor.HotaruExecutor;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Runs the executor in the last phase, so that it starts after everything that handlers use and drains before any of that stops. */
@Order(Ordered.HIGHEST_PRECEDENCE) // Among the listeners, so that none delays the drain.
public final class HotaruLifecycle implements SmartLifecycle, DisposableBean, ApplicationListener<ContextClosedEvent> {
    private static final Logger LOG = LoggerFactory.getLogger(HotaruLifecycle.class);

    private final ApplicationContext context;
    private final ExecutorConfig config;
    private final JobScanner scanner;
    private final Duration startupTimeout;
    private volatile HotaruExecutor executor;
    private volatile boolean running;

    HotaruLifecycle(ApplicationContext context, ExecutorConfig config, JobScanner scanner, Duration startupTimeout) {
        this.context = context;
        this.config = config;
        this.scanner = scanner;
        this.startupTimeout = startupTimeout;
        executor = new HotaruExecutor(config);
    }

    @Override
    public void start() {
        executor = new HotaruExecutor(config); // A context can be started again, and an executor cannot.
        for (JobScanner.Found found : scanner.scan()) {
            HotaruExecutor.Offer offer = executor.handle(found.name(), found.handler());
            found.jobs().forEach(job -> offer.declare("", job));
        }
        executor.start();
        running = true;
        try {
            if (!executor.awaitReady(startupTimeout)) {
                LOG.warn("Hotaru has not answered within {}; starting without it, and trying on", startupTimeout);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (RuntimeException e) {
            stop();
            throw e;
        }
    }

    /** Begins the drain, so that beans which are slow to stop in the same phase do not add their time to it. */
    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        if (event.getApplicationContext() == context) { // The events of child contexts come here too.
            executor.shutdown();
        }
    }

    /** Blocks, since Spring would give up on a stop in the background and destroy beans under the handlers. */
    @Override
    public void stop() {
        executor.close();
        running = false;
    }

    /** Covers a context that fails after the start, which destroys its beans without stopping them. */
    @Override
    public void destroy() {
        stop();
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    public ExecutorStatus status() {
        return executor.status();
    }
}
