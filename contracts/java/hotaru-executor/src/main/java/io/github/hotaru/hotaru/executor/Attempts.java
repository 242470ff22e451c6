package io.github.hotaru.hotaru.executor;

import java.time.DateTimeException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Starts each attempt at most once, and accounts for it until Hotaru has committed its result. The instance's lock guards it. */
final class Attempts {
    /** Bounds the resends of one tick. More are due only if Hotaru is behind, and copies would put it further behind. */
    static final int MAX_RESENDS = 100;
    /** Bounds the attempts that are kept, results that wait for Hotaru included. */
    private static final int MAX_KEPT = 1_000_000;
    /** Attempts are forgotten by ticks, not by time, so that a JVM that was frozen still recognises an old trigger in its socket. */
    private static final int TICKS_PER_GENERATION = 120;
    private static final String OVERLOADED = "executor_overloaded";
    private static final String SHUTTING_DOWN = "it is shutting down";

    private final Instance instance;
    private final Map<String, Handler> handlers;
    private final Executor threads;
    private final Map<String, Attempt> kept = new HashMap<>();
    private final AttemptQueue queue;
    // Two generations of the attempts that are no longer kept.
    private Map<String, Disposition> history = new HashMap<>();
    private Map<String, Disposition> olderHistory = new HashMap<>();
    /** Null if it is not set. */
    private Future<?> queueTimer;
    private long queueTimerAt;
    private long ticks;

    private enum Disposition { DISOWNED, REFUSED, RAN }

    Attempts(Instance instance, Map<String, Handler> handlers, Executor threads) {
        this.instance = instance;
        this.handlers = handlers;
        this.threads = threads;
        queue = new AttemptQueue(instance.settings().concurrency(), instance.settings().queue());
    }

    /** Counts the attempts that run, wait or are on hold. */
    int load() {
        return queue.load();
    }

    int kept() {
        return kept.size();
    }

    /** Carries out a frame about one attempt, and answers on the session that it came from. */
    void handleCommand(Session session, Frame frame) {
        String id = frame.get(Frame.ATTEMPT);
        Attempt attempt = kept.get(id);
        long now = System.nanoTime();
        if ("RELEASE_JOB".equals(frame.type())) {
            if (attempt != null && attempt.hasEnded()) {
                forget(id, Disposition.RAN);
            }
        } else if ("CHECKPOINTED".equals(frame.type())) {
            if (attempt != null) {
                attempt.handleCheckpointed(frame);
            }
        } else if (attempt == null) {
            handleUnknownAttempt(session, frame, id, now);
        } else if (frame.is("withdraw") && attempt.isWaiting()) {
            giveBack(session, attempt, "it had no room to start it");
        } else if ("START_JOB".equals(frame.type())) {
            attempt.setSession(session);
            boolean released = queue.release(attempt, frame.number("hold"), now);
            if (!released) {
                session.report(attempt);
            }
        } else {
            attempt.setSession(session);
            if ("CANCEL_JOB".equals(frame.type())) {
                attempt.stop(new Attempt.Stop(StopCause.STOPPED, StopCause.STOPPED.text() + ": " + frame.get("reason")));
            }
            session.report(attempt);
        }
        dispatch(now);
    }

    private void handleUnknownAttempt(Session session, Frame frame, String id, long now) {
        Disposition disposition = history.getOrDefault(id, olderHistory.get(id));
        if (disposition == null && "TRIGGER_JOB".equals(frame.type())) {
            accept(session, frame, id, now);
        } else if (disposition == Disposition.REFUSED) {
            // Hotaru may have missed the refusal, and would take a DISOWN_JOB after an ACK_JOB for a loss.
            refuse(session, id, "it has given it back");
        } else {
            if (disposition == Disposition.RAN) {
                // A bare DISOWN_JOB would be taken for proof that it never started.
                session.send(Frame.about("ACK_JOB", id));
            }
            forget(id, disposition == null ? Disposition.DISOWNED : disposition);
            session.send(Frame.about("DISOWN_JOB", id));
        }
    }

    private void accept(Session session, Frame trigger, String id, long now) {
        Handler handler = handlers.get(trigger.get("handlerName"));
        if (handler == null) {
            refuse(session, id, "it has no such handler");
        } else if (instance.isDraining()) {
            refuse(session, id, SHUTTING_DOWN);
        } else if (!queue.admits(trigger.is("atOnce")) || kept.size() >= MAX_KEPT) {
            refuse(session, id, OVERLOADED);
        } else {
            try {
                take(session, new Attempt(instance, trigger, handler), now);
            } catch (DateTimeException e) {
                refuse(session, id, "the trigger's scheduled time cannot be read: " + e.getMessage());
            }
        }
    }

    private void take(Session session, Attempt attempt, long now) {
        kept.put(attempt.id(), attempt);
        attempt.setSession(session);
        queue.add(attempt, session.canHold(), now);
        // An attempt that can go on hold is first reported when it does so, or begins.
        if (attempt.entry().isOnHold()) {
            session.report(attempt);
        } else if (!session.canHold() && !queue.hasSparePlace()) {
            session.reportDelayed(attempt);
        }
    }

    /**
     * Acts on what the queue decides: starts handlers, and reports holds and requests.
     * Code that changes the queue or opens a session must call it before unlocking.
     */
    private void dispatch(long now) {
        queue.expireRequests(now);
        for (Attempt attempt = placeNext(); attempt != null; attempt = placeNext()) {
            startWorker(attempt);
        }
        List<Attempt> overdue = queue.holdOverdue(now);
        // Requests go first, since a free place waits for each of them.
        if (instance.isConnected()) {
            for (Attempt attempt = queue.request(now); attempt != null; attempt = queue.request(now)) {
                report(attempt);
            }
        }
        for (Attempt attempt : overdue) {
            if (!attempt.entry().isStartRequested()) {
                report(attempt);
            }
        }
        setQueueTimer(now);
        instance.sendLoadSoon(now);
    }

    /** Returns the attempt that the caller must now run, or null. */
    private Attempt placeNext() {
        Attempt attempt = queue.place();
        if (attempt == null) {
            return null;
        }
        Session session = assignSession(attempt);
        if (session != null) {
            session.reportDelayed(attempt);
        }
        return attempt;
    }

    /** A timer that is set too early is left alone, so a burst sets it once for each MAX_WAIT and not for each attempt. */
    private void setQueueTimer(long now) {
        long delay = queue.untilNextDeadline(now);
        if (delay == AttemptQueue.NEVER || queueTimer != null && queueTimerAt - now <= delay) {
            return;
        }
        if (queueTimer != null) {
            queueTimer.cancel(false);
        }
        queueTimerAt = now + delay;
        queueTimer = instance.timer().schedule(this::onQueueTimer, delay, TimeUnit.NANOSECONDS);
    }

    private void onQueueTimer() {
        synchronized (instance) {
            queueTimer = null;
            dispatch(System.nanoTime());
        }
    }

    private void startWorker(Attempt attempt) {
        try {
            threads.execute(() -> work(attempt));
        } catch (OutOfMemoryError e) { // The system has no thread to give.
            giveBack(assignSession(attempt), attempt, OVERLOADED);
        }
    }

    /** Runs an attempt, and then each that takes over its place. */
    private void work(Attempt first) {
        for (Attempt attempt = first; attempt != null; attempt = attempt.takeSuccessor()) {
            try {
                attempt.run();
            } catch (RuntimeException | Error e) {
                // Logging its failure has failed too. The attempt has ended, and the queue still needs this worker.
                Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), e);
            }
        }
    }

    /** Returns the attempt that takes over the place of a handler that has just ended, or null. */
    Attempt placeSuccessor(long startedAt, long endedAt) {
        queue.recordRun(startedAt, endedAt);
        Attempt successor = placeNext();
        dispatch(endedAt);
        return successor;
    }

    void ended(Attempt attempt) {
        queue.remove(attempt);
        report(attempt);
    }

    /** Promises that an attempt never starts here. With no session, Hotaru learns it when it asks. */
    private void refuse(Session session, String id, String reason) {
        forget(id, Disposition.REFUSED);
        if (session != null) {
            session.send(Frame.about("ACK_JOB", id).put("accepted", false).put("reason", reason));
        }
    }

    private void giveBack(Session session, Attempt attempt, String reason) {
        queue.remove(attempt);
        refuse(session, attempt.id(), reason);
    }

    private void forget(String id, Disposition disposition) {
        Attempt attempt = kept.remove(id);
        if (attempt != null) {
            attempt.forget();
        }
        history.put(id, disposition);
        if (instance.isDraining()) {
            instance.changed();
        }
    }

    /** Gives an attempt an open session if its own has closed, and returns that. Returns null if none is open. */
    private Session assignSession(Attempt attempt) {
        if (!instance.isOpen(attempt.session())) {
            attempt.setSession(instance.anySession());
        }
        return attempt.session();
    }

    /** Sends an attempt's state. With no session it does nothing: the next session to open sends the report. */
    void report(Attempt attempt) {
        Session session = assignSession(attempt);
        if (session != null) {
            session.report(attempt);
        }
    }

    void opened(Session session) {
        for (Attempt attempt : kept.values()) {
            // Its own session may be dead and not yet closed, while Hotaru waits to hear that it still runs.
            if (attempt.isRunning()) {
                attempt.setSession(session);
                session.report(attempt);
            }
        }
        resendLostReports();
        dispatch(System.nanoTime());
    }

    /** Reports again each attempt whose session has closed, since its last report may have been lost. */
    void resendLostReports() {
        kept.values().stream().filter(attempt -> !instance.isOpen(attempt.session())).forEach(this::report);
    }

    void giveBackWaiting() {
        List<Attempt> waiting = kept.values().stream().filter(Attempt::isWaiting).toList();
        waiting.forEach(attempt -> giveBack(assignSession(attempt), attempt, SHUTTING_DOWN));
        dispatch(System.nanoTime());
    }

    void stopAll() {
        kept.values().forEach(attempt -> attempt.stop(new Attempt.Stop(StopCause.SHUTDOWN)));
    }

    /** Each second: sends progress, resends unanswered frames, stops attempts that may fail over, and forgets old ones. */
    void tick(long now, boolean cutOff) {
        ticks++;
        if (ticks % TICKS_PER_GENERATION == 0) {
            olderHistory = history;
            history = new HashMap<>();
        }
        int resends = 0;
        for (Attempt attempt : kept.values()) {
            boolean overdue = attempt.isOverdue(now);
            if (overdue && attempt.hasEnded()) {
                resends++;
                overdue = resends <= MAX_RESENDS || attempt.isLongUnreported(now);
            }
            if (cutOff && attempt.failsOver()) {
                attempt.stop(new Attempt.Stop(StopCause.CUT_OFF));
            }
            if (overdue) {
                resend(attempt);
            }
        }
        queue.repeatRequests(now).forEach(this::resend);
        dispatch(now);
    }

    private void resend(Attempt attempt) {
        attempt.setSession(null); // The fault may be with its gateway, so any session is used.
        report(attempt);
    }
}
