package io.github.hotaru.hotaru.executor;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

/**
 * One instance of a named application. It dials Hotaru's gateways, opens no port, and runs only the handlers that it offers.
 *
 * <pre>{@code
 * var billing = new HotaruExecutor(new ExecutorConfig("billing"));
 * billing.handle("generateBills", execution -> bill(execution.scheduledAt()))
 *         .declare("daily", new Job().cron("0 0 2 * * *", "Asia/Shanghai"));
 * billing.run();
 * }</pre>
 */
public final class HotaruExecutor implements AutoCloseable {
    /** The errors that start reports, all together. */
    private final List<String> setupErrors = new ArrayList<>();
    private final Settings settings;
    private final Map<String, Handler> handlers = new HashMap<>();
    private final Map<String, Job> jobs = new LinkedHashMap<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private volatile Instance instance;

    /** A handler that the executor offers. */
    public final class Offer {
        private final String handler;

        private Offer(String handler) {
            this.handler = handler;
        }

        /**
         * Describes a job of the handler, which is created if Hotaru does not have it. Unless it has an id,
         * that is executor.handler, followed by a colon and the key if that is not empty.
         */
        public Offer declare(String key, Job job) {
            String id = job.idOrEmpty().isEmpty() ? settings.name() + "." + handler + (key.isEmpty() ? "" : ":" + key) : job.idOrEmpty();
            add(job.id(id).with("executor", settings.name()).with("handler", handler));
            return this;
        }
    }

    public HotaruExecutor(ExecutorConfig config) {
        settings = config.resolve(System::getenv, setupErrors);
    }

    /** Offers a handler under a name. It must be called before the start. */
    public synchronized Offer handle(String name, Handler handler) {
        requireNew();
        if (name.isEmpty() || name.codePoints().count() > 256 || name.contains(",") || !name.strip().equals(name)) {
            setupErrors.add("handler \"" + name + "\": a name has 1 to 256 characters, with no comma and no space at either end");
        }
        if (handlers.put(name, Objects.requireNonNull(handler, "handler")) != null) {
            setupErrors.add("handler \"" + name + "\" is offered twice");
        }
        return new Offer(name);
    }

    private synchronized void add(Job job) {
        requireNew();
        if (jobs.put(job.idOrEmpty(), job) != null) {
            setupErrors.add(job.label() + " is declared twice; give each schedule of a handler its own key");
        }
        int size = Declaration.sizeOf(job);
        if (size > Declaration.MAX_BYTES) {
            setupErrors.add(job.label() + " takes " + size + " bytes; the most is " + Declaration.MAX_BYTES);
        }
    }

    private void requireNew() {
        if (instance != null || ended.isDone()) {
            throw new IllegalStateException("the executor has been started or closed, and can be run only once");
        }
    }

    /**
     * Begins to dial, and returns at once. From now on the executor keeps the JVM alive, until it is closed or fails.
     *
     * @throws HotaruException for every mistake in the configuration, the handlers' names and the declarations
     */
    public synchronized void start() {
        requireNew();
        if (!setupErrors.isEmpty()) {
            throw new HotaruException(String.join("\n", setupErrors));
        }
        instance = new Instance(settings, Map.copyOf(handlers), List.copyOf(jobs.values()));
        var thread = new Thread(() -> {
            try {
                instance.run();
            } finally {
                ended.complete(null);
            }
        }, "hotaru-executor");
        thread.setDaemon(false);
        thread.start();
    }

    /**
     * Waits until a gateway has accepted the executor and Hotaru has its jobs. If that takes too long,
     * it returns false and the executor goes on trying.
     *
     * @throws HotaruException if Hotaru refuses a job, or every gateway refuses the key; the executor then shuts down
     */
    public boolean awaitReady(Duration limit) throws InterruptedException {
        if (instance == null) {
            throw new IllegalStateException("the executor has not been started");
        }
        return instance.awaitReady(limit);
    }

    /**
     * Starts, and works until the executor is closed or the JVM is told to end, as by SIGTERM. It drains either way.
     *
     * @throws HotaruException as start and awaitReady do
     */
    public void run() throws InterruptedException {
        start();
        Runtime.getRuntime().addShutdownHook(new Thread(this::close, "hotaru-shutdown"));
        var done = new CountDownLatch(1);
        ended.thenRun(done::countDown);
        try {
            done.await();
        } finally {
            close();
        }
        instance.throwIfFailed();
    }

    public ExecutorStatus status() {
        return instance == null ? new ExecutorStatus(false, List.of(), Map.of(), 0, 0, "") : instance.status();
    }

    /** Begins to close, and returns at once. */
    public synchronized void shutdown() {
        if (instance == null) {
            ended.complete(null);
        } else {
            instance.stop();
        }
    }

    /** Takes no new work, finishes and reports what it has, and unregisters. That takes up to 3 s more than the drain timeout. */
    @Override
    public void close() {
        shutdown();
        ended.join();
    }
}
