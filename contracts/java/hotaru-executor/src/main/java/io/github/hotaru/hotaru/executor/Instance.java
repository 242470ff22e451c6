package io.github.hotaru.hotaru.executor;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running executor: it owns the threads and the sessions. Its monitor guards everything but the logs. */
final class Instance {
    private static final Logger LOG = LoggerFactory.getLogger(HotaruExecutor.class);
    private static final String CAPABILITIES =
            "TARGET_ACK,RESULT_REPORT,CANCELLATION,OVERLOAD_ACK,HOTARU_ACCOUNT,HOTARU_HOLD,HOTARU_DRAIN,HOTARU_DECLARE,HOTARU_LOG";
    /**
     * How long stopped handlers get to return, and their results to be committed. With UNREGISTER_TIMEOUT
     * it is under 3 s, so that the default drain ends well within Kubernetes' 30 s.
     */
    private static final Duration FINAL_GRACE = Duration.ofMillis(2250);
    /** How long gateways get to read the last frames and hang up. */
    private static final Duration UNREGISTER_TIMEOUT = Duration.ofMillis(500);
    private static final int MAX_COMMIT_TOKEN = 128;

    private final Settings settings;
    private final String processId = UUID.randomUUID().toString().replace("-", "");
    private final String handlerNames;
    private final AtomicInteger threads = new AtomicInteger();
    private final ExecutorService workers = Executors.newCachedThreadPool(work -> daemon("hotaru-job-" + threads.incrementAndGet(), work));
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(work -> daemon("hotaru-timer", work));
    private final Logs logs = new Logs();
    private final Attempts attempts;
    private final Declaration declaration;
    private final List<Link> links;
    /** Raised at each change that may complete a drain. */
    private final Signal changed = new Signal();
    /** Opens when the executor is ready, or never will be. */
    private final CountDownLatch readyOrStopped = new CountDownLatch(1);
    private final CountDownLatch stopping = new CountDownLatch(1);
    private volatile long lastHeardAt = System.nanoTime();
    private volatile String failure;

    private final List<Session> sessions = new ArrayList<>();
    private final Set<Address> rejectedBy = new HashSet<>();
    private boolean everAccepted;
    private boolean draining;
    /** The greatest commit token that a gateway has sent. Hotaru can tell from it that its database has lost commits. */
    private String commitToken = "";

    Instance(Settings settings, Map<String, Handler> handlers, List<Job> jobs) {
        this.settings = settings;
        handlerNames = String.join(",", new TreeSet<>(handlers.keySet()));
        attempts = new Attempts(this, handlers, workers);
        declaration = new Declaration(this, jobs);
        links = settings.gateways().stream().map(address -> new Link(this, address)).toList();
    }

    static Thread daemon(String name, Runnable work) {
        var thread = new Thread(work, name);
        thread.setDaemon(true);
        return thread;
    }

    Settings settings() {
        return settings;
    }

    ScheduledExecutorService timer() {
        return timer;
    }

    Logs logs() {
        return logs;
    }

    Attempts attempts() {
        return attempts;
    }

    Declaration declaration() {
        return declaration;
    }

    /** Works until it is stopped or fails, and then drains. */
    void run() {
        Thread shipper = daemon("hotaru-logs", new LogShipper(logs, this::sendLogs, this::changed));
        try {
            shipper.start();
            timer.scheduleWithFixedDelay(this::tick, 1, 1, TimeUnit.SECONDS);
            links.forEach(Link::start);
            stopping.await();
            drain();
            unregister();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            links.forEach(Link::stopDialling);
            links.forEach(Link::close);
            shipper.interrupt();
            timer.shutdownNow();
            workers.shutdown();
            stop();
        }
    }

    void stop() {
        stopping.countDown();
        readyOrStopped.countDown();
    }

    synchronized void fail(String cause) {
        if (failure == null) {
            failure = cause;
            LOG.error("Hotaru's executor stops: {}", cause);
        }
        stop();
    }

    boolean hasFailed() {
        return failure != null;
    }

    void throwIfFailed() {
        if (failure != null) {
            throw new HotaruException(failure);
        }
    }

    boolean awaitReady(Duration limit) throws InterruptedException {
        boolean inTime = readyOrStopped.await(TimeUnit.NANOSECONDS.convert(limit), TimeUnit.NANOSECONDS);
        throwIfFailed();
        return inTime && stopping.getCount() > 0;
    }

    void signalIfReady() {
        if (declaration.remaining() == 0) {
            readyOrStopped.countDown();
        }
    }

    synchronized ExecutorStatus status() {
        List<String> connected = new ArrayList<>();
        Map<String, String> unreachable = new TreeMap<>();
        for (Link link : links) {
            String lastError = link.lastError();
            if (lastError == null) {
                connected.add(link.address().toString());
            } else {
                unreachable.put(link.address().toString(), lastError);
            }
        }
        return new ExecutorStatus(
                stopping.getCount() > 0, connected, unreachable, attempts.load(), declaration.remaining(), failure == null ? "" : failure);
    }

    synchronized Frame registration() {
        Frame frame = new Frame("REGISTER_EXECUTOR").put("executorName", settings.name()).put("instanceId", settings.instance())
                .put("processId", processId).put("sessionId", UUID.randomUUID()).put("protocolVersion", 2).put("capabilities", CAPABILITIES)
                .put("integrationKey", settings.key()).flag("draining", draining).put("handlerNames", handlerNames)
                .put("concurrency", settings.concurrency());
        settings.labels().forEach((name, value) -> frame.put("label." + name, value));
        return commitToken.isEmpty() ? frame : frame.put("commitToken", commitToken);
    }

    /** Remembers a frame's commit token for the next registration. */
    synchronized void keepCommitToken(Frame frame) {
        String token = frame.get("commitToken");
        if (token.length() <= MAX_COMMIT_TOKEN && token.compareTo(commitToken) > 0) {
            commitToken = token;
        }
    }

    /** Fails the executor if no gateway has ever accepted it, and none will. */
    synchronized void rejected(Address gateway, String cause) {
        rejectedBy.add(gateway);
        if (!everAccepted && rejectedBy.size() == links.size()) {
            fail(gateway + ": " + cause);
        }
    }

    synchronized void opened(Session session) {
        sessions.add(session);
        everAccepted = true;
        if (draining) {
            session.send(new Frame("DRAIN"));
        }
        declaration.declare(session);
        attempts.opened(session);
        signalIfReady();
    }

    void closed(Session session) {
        sessions.remove(session);
        attempts.resendLostReports();
        changed();
    }

    boolean isConnected() {
        return !sessions.isEmpty();
    }

    void sendLoadSoon(long now) {
        for (Session session : sessions) {
            session.sendLoadSoon(now);
        }
    }

    boolean isOpen(Session session) {
        return sessions.contains(session);
    }

    /** Returns null if there is none. It chooses at random, so that what one gateway ignores soon reaches another. */
    Session anySession() {
        return sessions.isEmpty() ? null : sessions.get(ThreadLocalRandom.current().nextInt(sessions.size()));
    }

    private synchronized CompletableFuture<Boolean> sendLogs(Frame frame) {
        Session session = anySession();
        return session == null ? CompletableFuture.completedFuture(false) : session.sendLogs(frame);
    }

    boolean isDraining() {
        return draining;
    }

    void recordHeard() {
        lastHeardAt = System.nanoTime();
    }

    void changed() {
        changed.raise();
    }

    private synchronized void tick() {
        try {
            long now = System.nanoTime();
            // Hotaru gives an item to another instance a second after this at the earliest.
            attempts.tick(now, now - lastHeardAt >= Session.SILENCE_LIMIT);
            sessions.forEach(session -> session.tick(now));
        } catch (RuntimeException | Error e) { // The timer never repeats a task that has thrown.
            LOG.error("Cannot look after the attempts; trying again", e);
        }
    }

    /** Returns when Hotaru has every result and log, or when the time for that has run out. */
    private void drain() throws InterruptedException {
        synchronized (this) {
            draining = true;
            // Closing before the answer could leave a trigger unread, and its outcome unknown.
            sessions.forEach(session -> session.send(new Frame("DRAIN")));
            attempts.giveBackWaiting();
        }
        BooleanSupplier drained = () -> sessions.stream().allMatch(Session::isDrained) && attempts.kept() == 0 && logs.isEmpty();
        if (await(drained, settings.drainTimeout())) {
            return;
        }
        synchronized (this) {
            attempts.stopAll();
        }
        if (!await(drained, FINAL_GRACE)) {
            LOG.warn("Shutting down before Hotaru has every result");
        }
    }

    private void unregister() throws InterruptedException {
        links.forEach(Link::stopDialling);
        synchronized (this) {
            sessions.forEach(Session::unregister);
        }
        await(sessions::isEmpty, UNREGISTER_TIMEOUT);
    }

    private boolean await(BooleanSupplier condition, Duration limit) throws InterruptedException {
        long began = System.nanoTime();
        while (true) {
            synchronized (this) {
                if (condition.getAsBoolean()) {
                    return true;
                }
            }
            long left = TimeUnit.NANOSECONDS.convert(limit) - (System.nanoTime() - began);
            if (left <= 0) {
                return false;
            }
            changed.await(left);
        }
    }
}
