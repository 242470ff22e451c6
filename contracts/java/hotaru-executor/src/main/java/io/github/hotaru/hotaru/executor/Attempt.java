package io.github.hotaru.hotaru.executor;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One try of one item. The instance's lock guards it; the methods that a handler's threads call take that themselves. */
final class Attempt {
    /** The longest that anything unanswered waits to be sent again. */
    static final long MAX_RESEND = TimeUnit.MINUTES.toNanos(1);
    private static final Logger LOG = LoggerFactory.getLogger(HotaruExecutor.class);
    private static final long CHECKPOINT_RESEND = TimeUnit.SECONDS.toNanos(2);
    // A result that is not released is sent again, twice as late each time.
    private static final long FIRST_RESEND = TimeUnit.SECONDS.toNanos(5);

    private final Instance instance;
    private final String id;
    private final Handler handler;
    private final Logs.Log log;
    private final AttemptQueue.Entry entry = new AttemptQueue.Entry();
    // These flags decide whether another instance can take over the item.
    private final boolean failover;
    private final boolean pinned;
    private boolean resumable;

    // These are dropped at the end, since a result may be kept for long.
    private Execution execution;
    private OutputStream masked;
    private Thread thread;
    /** The attempt that has taken over this one's place. Only the thread that ran this one uses it. */
    private Attempt successor;

    /** The session on which the attempt is reported. It may have closed. */
    private Session session;
    private volatile Stop stopped;
    private boolean started;
    private long startedAt;
    private long endedAt;
    private long reportedAt;
    private String status;
    private Failure failure;
    private boolean failedByShutdown;
    private int logChunks;
    private boolean forgotten;

    private boolean hasProgress;
    private boolean progressUnreported;
    private long done;
    private long total;
    private String checkpoint;
    // The numbers of the latest checkpoint, and of the latest that Hotaru has answered.
    private long sequence;
    private long answered;
    private boolean stale;
    /** Opens at the next answer, stop or end. It is null while no checkpoint waits. */
    private CountDownLatch checkpointChanged;

    /** Why an attempt was told to stop. */
    record Stop(StopCause cause, String text) {
        Stop(StopCause cause) {
            this(cause, cause.text());
        }
    }

    Attempt(Instance instance, Frame trigger, Handler handler) {
        this.instance = instance;
        this.handler = handler;
        id = trigger.get(Frame.ATTEMPT);
        log = instance.logs().of(id);
        failover = trigger.is("failover");
        pinned = trigger.is("pinned");
        execution = new Execution(trigger, this);
        resumable = !execution.checkpoint().isEmpty();
        masked = execution.secrets().isEmpty() ? log : execution.masking(log);
    }

    String id() {
        return id;
    }

    AttemptQueue.Entry entry() {
        return entry;
    }

    /** Returns null once it has ended. */
    Execution execution() {
        return execution;
    }

    boolean isWaiting() {
        return !started && !hasEnded() && !forgotten;
    }

    boolean isRunning() {
        return started && !hasEnded();
    }

    boolean hasEnded() {
        return status != null;
    }

    boolean failsOver() {
        return failover;
    }

    boolean isForgotten() {
        return forgotten;
    }

    void forget() {
        forgotten = true;
    }

    Session session() {
        return session;
    }

    void setSession(Session chosen) {
        session = chosen;
    }

    Stop stopped() {
        return stopped;
    }

    OutputStream log() {
        return log;
    }

    /** Returns a stream that a handler may close without ending its log. */
    OutputStream output() {
        synchronized (instance) {
            return new FilterOutputStream(masked) {
                @Override
                public void write(byte[] bytes, int offset, int length) throws IOException {
                    out.write(bytes, offset, length);
                }

                @Override
                public void close() {
                    // The attempt's end closes it.
                }
            };
        }
    }

    /** Runs the handler on this thread, unless the attempt has been stopped or given back. */
    void run() {
        Execution running;
        synchronized (instance) {
            if (!isWaiting()) {
                return;
            }
            started = true;
            startedAt = System.nanoTime();
            thread = Thread.currentThread();
            running = execution;
        }
        Failure thrown = null;
        try {
            instance.settings().wrapper().around(running, handler);
        } catch (Throwable e) { // An Error too: left unreported, Hotaru would count the attempt as running for ever.
            thrown = Failure.of(e, running.secrets());
            if (stopped == null) {
                LOG.warn("{} {}: the handler failed: {}", running.job(), running.id(), running.mask(Failure.stackOf(e)));
            }
        } finally {
            synchronized (instance) {
                end(thrown);
                successor = instance.attempts().placeSuccessor(startedAt, endedAt);
            }
            Thread.interrupted(); // No stop comes after the end, so the thread's next attempt starts clean.
        }
    }

    /** Returns the attempt that this thread must run next, or null. */
    Attempt takeSuccessor() {
        Attempt next = successor;
        successor = null;
        return next;
    }

    private void end(Failure thrown) {
        try {
            masked.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e); // Writing to the log never fails.
        }
        endedAt = System.nanoTime();
        execution = null;
        thread = null;
        masked = log;
        logChunks = log.end();
        failure = thrown;
        if (thrown == null) {
            status = "SUCCEEDED";
        } else if (stopped == null) {
            status = "FAILED";
        } else if (stopped.cause().byHotaru()) {
            status = "CANCELLED";
            failure = thrown.explainedBy(stopped.text());
        } else if (!thrown.permanent() && !pinned && (resumable || failover)) {
            status = "HANDED_OVER";
            failure = new Failure(stopped.text(), false);
        } else {
            status = "FAILED";
            failure = thrown.explainedBy(stopped.text());
            failedByShutdown = stopped.cause() == StopCause.SHUTDOWN && !thrown.permanent();
        }
        wakeCheckpointWaiters();
        instance.attempts().ended(this);
    }

    /** Interrupts a handler that runs. One that has not started never does. */
    void stop(Stop cause) {
        if (hasEnded() || stopped != null) {
            return;
        }
        stopped = cause;
        if (!started) {
            end(new Failure("it had not started", false));
        } else if (thread != Thread.currentThread()) { // A handler that stops itself at a checkpoint gets an exception instead.
            thread.interrupt();
        }
        wakeCheckpointWaiters();
    }

    void throwIfStopped() {
        if (stopped != null) {
            throw new StoppedException(stopped.cause(), stopped.text());
        }
    }

    void progress(long doneSoFar, long outOf) {
        synchronized (instance) {
            done = doneSoFar;
            total = outOf;
            hasProgress = true;
            progressUnreported = true;
        }
    }

    void saveCheckpoint(String text) throws InterruptedException {
        long own;
        synchronized (instance) {
            requireRunning();
            sequence++;
            own = sequence;
            checkpoint = text;
            resumable = true;
            instance.attempts().report(this);
        }
        try {
            for (CountDownLatch next = latchFor(own); next != null; next = latchFor(own)) {
                next.await();
            }
        } catch (InterruptedException e) {
            if (stopped == null) {
                throw e;
            }
        }
        synchronized (instance) {
            if (stale) {
                throw new StoppedException(StopCause.STALE, StopCause.STALE.text());
            }
            if (instance.isDraining() && !pinned) {
                stop(new Stop(StopCause.SHUTDOWN));
            }
            throwIfStopped();
        }
    }

    /** Returns what to wait on for the answer to a checkpoint, or null if there is no more to wait for. */
    private CountDownLatch latchFor(long own) {
        synchronized (instance) {
            if (answered >= own || stopped != null) {
                return null;
            }
            requireRunning();
            if (checkpointChanged == null) {
                checkpointChanged = new CountDownLatch(1);
            }
            return checkpointChanged;
        }
    }

    private void requireRunning() {
        if (hasEnded()) {
            throw new IllegalStateException("the handler has already returned");
        }
    }

    private void wakeCheckpointWaiters() {
        if (checkpointChanged != null) {
            checkpointChanged.countDown();
            checkpointChanged = null;
        }
    }

    /** Takes Hotaru's answer to a checkpoint. */
    void handleCheckpointed(Frame answer) {
        answered = Math.max(answered, answer.number("sequence"));
        if (answer.is("stale")) {
            stale = true;
            stop(new Stop(StopCause.STALE));
        }
        wakeCheckpointWaiters();
    }

    /** Says whether progress is unsent, or a checkpoint or the result has gone unanswered for too long. */
    boolean isOverdue(long now) {
        if (hasEnded()) {
            return now - reportedAt >= Math.min(Math.max(reportedAt - endedAt, FIRST_RESEND), MAX_RESEND);
        }
        return progressUnreported || answered < sequence && now - reportedAt >= CHECKPOINT_RESEND;
    }

    boolean isLongUnreported(long now) {
        return now - reportedAt >= MAX_RESEND;
    }

    /** Returns the frame with the attempt's present state, and marks the attempt as reported. */
    Frame toFrame(long now) {
        reportedAt = now;
        progressUnreported = false;
        Frame frame = Frame.about(hasEnded() ? "REPORT_RESULT" : "ACK_JOB", id);
        if (started) {
            frame.put("startedAgo", TimeUnit.NANOSECONDS.toMicros(now - startedAt));
        }
        if (entry.isOnHold()) {
            frame.put("hold", entry.holds()).flag("ready", entry.isStartRequested());
        }
        if (hasEnded()) {
            frame.put("status", status).put("endedAgo", TimeUnit.NANOSECONDS.toMicros(now - endedAt));
        }
        if (failure != null) {
            frame.put(Frame.ERROR, failure.text()).flag("permanent", failure.permanent()).flag("shutdown", failedByShutdown);
        }
        if (logChunks > 0) {
            frame.put("logChunks", logChunks);
        }
        if (hasProgress || sequence > 0) {
            frame.put("done", done).put("total", total);
        }
        if (answered < sequence) {
            frame.put("sequence", sequence).put("checkpoint", checkpoint);
        }
        return frame;
    }
}
