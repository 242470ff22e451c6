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
    /** More results or requests than this are waiting only if Hotaru is behind, and copies would put it further behind. */
    static final int MAX_RESENDS = 100;
    /** Bounds the attempts that are kept, results that wait for Hotaru included. */
    private static final int MAX_KEPT = 1_000_000;
    /** Forgetting goes by ticks and not by the clock, so that a JVM that was frozen still knows an old trigger in its socket. */
    private static final int TICKS_PER_GENERATION = 120;
    private static final String OVERLOADED = "executor_overloaded";
    private static final String SHUTTING_DOWN = "it is shutting down";

    private final Instance instance;
    private final Map<String, Handler> handlers;
    private final Executor threads;
    private final Map<String, Attempt> kept = new HashMap<>();
    private final AttemptQueue queue;
    // Two generations of the attempts that are no longer kept.
    private Map<String, Fate> past = new HashMap<>();
    private Map<String, Fate> longPast = new HashMap<>();
    /** Is null if it is not set. */
    private Future<?> queueTimer;
    private long queueTimerAt;
    private long ticks;

    private enum Fate { DISOWNED, REFUSED, RAN }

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

    /** Takes a frame about one attempt, and answers on the session that it came from. */
    void obey(Session session, Frame frame) {
        String id = frame.get(Frame.ATTEMPT);
        Attempt attempt = kept.get(id);
        long now = System.nanoTime();
        if ("RELEASE_JOB".equals(frame.type())) {
            if (attempt != null && attempt.hasEnded()) {
                forget(id, Fate.RAN);
            }
        } else if ("CHECKPOINTED".equals(frame.type())) {
            if (attempt != null) {
                attempt.checkpointed(frame);
            }
        } else if (attempt == null) {
            obeyUnknown(session, frame, id, now);
        } else if (frame.is("withdraw") && attempt.isWaiting()) {
            giveBack(session, attempt, "it had no room to start it");
        } else if ("START_JOB".equals(frame.type())) {
            attempt.speakOn(session);
            boolean released = queue.release(attempt, frame.number("hold"), now);
            if (!released) {
                session.tell(attempt);
            }
        } else {
            attempt.speakOn(session);
            if ("CANCEL_JOB".equals(frame.type())) {
                attempt.stop(new Attempt.Stop(StopCause.STOPPED, StopCause.STOPPED.text() + ": " + frame.get("reason")));
            }
            session.tell(attempt);
        }
        dispatch(now);
    }

    private void obeyUnknown(Session session, Frame frame, String id, long now) {
        Fate fate = past.getOrDefault(id, longPast.get(id));
        if (fate == null && "TRIGGER_JOB".equals(frame.type())) {
            accept(session, frame, id, now);
        } else if (fate == Fate.REFUSED) {
            // Hotaru may have missed the refusal, and would take a DISOWN_JOB after an ACK_JOB for a loss.
            refuse(session, id, "it has given it back");
        } else {
            if (fate == Fate.RAN) {
                // A bare DISOWN_JOB would be taken for proof that it never started.
                session.send(Frame.about("ACK_JOB", id));
            }
            forget(id, fate == null ? Fate.DISOWNED : fate);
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
        attempt.speakOn(session);
        queue.add(attempt, session.canHold(), now);
        // An attempt that can go on hold is first reported when it does so, or begins.
        if (attempt.entry().isOnHold()) {
            session.tell(attempt);
        } else if (!session.canHold() && !queue.hasSparePlace()) {
            session.tellSoon(attempt);
        }
    }

    /**
     * Acts on what the queue decides: starts handlers, and reports holds and requests.
     * Whoever changes the queue or opens a session calls it before giving up the lock.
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
                tell(attempt);
            }
        }
        for (Attempt attempt : overdue) {
            if (!attempt.entry().isStartRequested()) {
                tell(attempt);
            }
        }
        setQueueTimer(now);
        instance.sendLoadSoon(now);
    }

    /** Returns the attempt that the caller must now run, or null. */
    private Attempt placeNext() {
        Attempt attempt = queue.place();
        if (attempt != null && route(attempt) != null) {
            attempt.session().tellSoon(attempt);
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
            giveBack(route(attempt), attempt, OVERLOADED);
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
    Attempt passPlaceOn(long startedAt, long endedAt) {
        queue.recordRun(startedAt, endedAt);
        Attempt successor = placeNext();
        dispatch(endedAt);
        return successor;
    }

    void ended(Attempt attempt) {
        queue.remove(attempt);
        tell(attempt);
    }

    /** Promises that an attempt never starts here. With no session, Hotaru learns it when it asks. */
    private void refuse(Session session, String id, String reason) {
        forget(id, Fate.REFUSED);
        if (session != null) {
            session.send(Frame.about("ACK_JOB", id).put("accepted", false).put("reason", reason));
        }
    }

    private void giveBack(Session session, Attempt attempt, String reason) {
        queue.remove(attempt);
        refuse(session, attempt.id(), reason);
    }

    private void forget(String id, Fate fate) {
        Attempt attempt = kept.remove(id);
        if (attempt != null) {
            attempt.forget();
        }
        past.put(id, fate);
        if (instance.isDraining()) {
            instance.changed();
        }
    }

    /** Returns the session to speak of an attempt on, or null if there is none. */
    private Session route(Attempt attempt) {
        if (!instance.isOpen(attempt.session())) {
            attempt.speakOn(instance.anySession());
        }
        return attempt.session();
    }

    /** Sends where an attempt stands. With no session it does nothing: the next that opens makes up for it. */
    void tell(Attempt attempt) {
        Session session = route(attempt);
        if (session != null) {
            session.tell(attempt);
        }
    }

    void opened(Session session) {
        for (Attempt attempt : kept.values()) {
            // Its own session may be dead and not yet closed, while Hotaru waits to hear that it still runs.
            if (attempt.isRunning()) {
                attempt.speakOn(session);
                session.tell(attempt);
            }
        }
        retell();
        dispatch(System.nanoTime());
    }

    /** Sends on an open session what may have been lost with a closed one. */
    void retell() {
        kept.values().stream().filter(attempt -> !instance.isOpen(attempt.session())).forEach(this::tell);
    }

    void giveBackWaiting() {
        List<Attempt> waiting = kept.values().stream().filter(Attempt::isWaiting).toList();
        waiting.forEach(attempt -> giveBack(route(attempt), attempt, SHUTTING_DOWN));
        dispatch(System.nanoTime());
    }

    void stopAll() {
        kept.values().forEach(attempt -> attempt.stop(new Attempt.Stop(StopCause.SHUTDOWN)));
    }

    /** Once a second: sends progress and what is unanswered, stops what may be replaced, and forgets old attempts. */
    void tick(long now, boolean cutOff) {
        ticks++;
        if (ticks % TICKS_PER_GENERATION == 0) {
            longPast = past;
            past = new HashMap<>();
        }
        int resends = 0;
        for (Attempt attempt : kept.values()) {
            boolean overdue = attempt.isOverdue(now);
            if (overdue && attempt.hasEnded()) {
                resends++;
                overdue = resends <= MAX_RESENDS || attempt.isLongUntold(now);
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
        attempt.speakOn(null); // Silence may be the gateway's, so any session will do.
        tell(attempt);
    }
}
