package io.github.hotaru.hotaru.executor;

import java.time.DateTimeException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;

/** Starts each attempt at most once, and accounts for it until Hotaru has committed its result. The instance's lock guards it. */
final class Attempts {
    /** Bounds the attempts that are held, results that wait for Hotaru included. */
    private static final int MAX_HELD = 1_000_000;
    /** Forgetting goes by ticks and not by the clock, so that a JVM that was frozen still knows an old trigger in its socket. */
    private static final int TICKS_PER_GENERATION = 120;
    /** More results than this are waiting only if Hotaru is behind, and copies would put it further behind. */
    private static final int MAX_RESENDS = 100;
    private static final String OVERLOADED = "executor_overloaded";
    private static final String SHUTTING_DOWN = "it is shutting down";

    private final Instance instance;
    private final Map<String, Handler> handlers;
    private final Executor threads;
    private final Map<String, Attempt> held = new HashMap<>();
    private final AttemptQueue queue = new AttemptQueue();
    // Two generations of the attempts that are no longer held.
    private Map<String, Fate> past = new HashMap<>();
    private Map<String, Fate> longPast = new HashMap<>();
    private int workers;
    private int load;
    private long ticks;

    private enum Fate { DISOWNED, REFUSED, RAN }

    Attempts(Instance instance, Map<String, Handler> handlers, Executor threads) {
        this.instance = instance;
        this.handlers = handlers;
        this.threads = threads;
    }

    /** Counts the attempts that run or are queued. */
    int load() {
        return load;
    }

    int held() {
        return held.size();
    }

    /** Takes a frame about one attempt, and answers on the session that it came from. */
    void obey(Session session, Frame frame) {
        String id = frame.get(Frame.ATTEMPT);
        Attempt attempt = held.get(id);
        if ("RELEASE_JOB".equals(frame.type())) {
            if (attempt != null && attempt.hasEnded()) {
                forget(id, Fate.RAN);
            }
        } else if ("CHECKPOINTED".equals(frame.type())) {
            if (attempt != null) {
                attempt.checkpointed(frame);
            }
        } else if (attempt == null) {
            obeyUnheld(session, frame, id);
        } else if (frame.is("withdraw") && attempt.isWaiting()) {
            giveBack(session, attempt, "it had no room to start it");
        } else {
            attempt.speakOn(session);
            if ("CANCEL_JOB".equals(frame.type())) {
                attempt.stop(new Attempt.Stop(StopCause.STOPPED, StopCause.STOPPED.text() + ": " + frame.get("reason")));
            }
            session.tell(attempt);
        }
    }

    private void obeyUnheld(Session session, Frame frame, String id) {
        Fate fate = past.getOrDefault(id, longPast.get(id));
        if (fate == null && "TRIGGER_JOB".equals(frame.type())) {
            accept(session, frame, id);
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

    private void accept(Session session, Frame trigger, String id) {
        Handler handler = handlers.get(trigger.get("handlerName"));
        Settings settings = instance.settings();
        int room = trigger.is("atOnce") || queue.isFull() ? 0 : settings.queue();
        if (handler == null) {
            refuse(session, id, "it has no such handler");
        } else if (instance.isDraining()) {
            refuse(session, id, SHUTTING_DOWN);
        } else if (load - settings.concurrency() >= room || held.size() >= MAX_HELD) {
            refuse(session, id, OVERLOADED);
        } else {
            try {
                take(session, new Attempt(instance, trigger, handler));
            } catch (DateTimeException e) {
                refuse(session, id, "the trigger's scheduled time cannot be read: " + e.getMessage());
            }
        }
    }

    private void take(Session session, Attempt attempt) {
        if (workers < instance.settings().concurrency()) {
            try {
                threads.execute(() -> work(attempt));
            } catch (OutOfMemoryError e) { // The system has no thread to give.
                refuse(session, attempt.id(), OVERLOADED);
                return;
            }
            workers++;
        } else {
            queue.add(attempt);
        }
        held.put(attempt.id(), attempt);
        load++;
        attempt.speakOn(session);
        session.tellSoon(attempt);
    }

    private void work(Attempt first) {
        for (Attempt attempt = first; attempt != null; attempt = next()) {
            try {
                attempt.run();
            } catch (RuntimeException | Error e) {
                // Logging its failure has failed too. The attempt has ended, and the queue still needs this worker.
                Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), e);
            }
        }
    }

    /** Takes the oldest attempt off the queue, or else ends the calling worker. */
    private Attempt next() {
        synchronized (instance) {
            Attempt attempt = queue.oldest();
            if (attempt == null) {
                workers--;
                return null;
            }
            queue.remove(attempt);
            Session session = route(attempt);
            if (session != null) {
                session.tellSoon(attempt);
            }
            return attempt;
        }
    }

    void ended(Attempt attempt) {
        queue.remove(attempt);
        load--;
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
        load--;
        refuse(session, attempt.id(), reason);
    }

    private void forget(String id, Fate fate) {
        Attempt attempt = held.remove(id);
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

    /** Sends on an open session what may have been lost with a closed one. */
    void retell() {
        held.values().stream().filter(attempt -> !instance.isOpen(attempt.session())).forEach(this::tell);
    }

    void giveBackWaiting() {
        List<Attempt> waiting = held.values().stream().filter(Attempt::isWaiting).toList();
        waiting.forEach(attempt -> giveBack(route(attempt), attempt, SHUTTING_DOWN));
    }

    void stopAll() {
        held.values().forEach(attempt -> attempt.stop(new Attempt.Stop(StopCause.SHUTDOWN)));
    }

    /** Once a second: sends progress and what is unanswered, stops what may be replaced, and forgets old attempts. */
    void tick(long now, boolean cutOff) {
        ticks++;
        if (ticks % TICKS_PER_GENERATION == 0) {
            longPast = past;
            past = new HashMap<>();
        }
        int resends = 0;
        for (Attempt attempt : held.values()) {
            boolean overdue = attempt.isOverdue(now);
            if (overdue && attempt.hasEnded()) {
                resends++;
                overdue = resends <= MAX_RESENDS || attempt.isLongUntold(now);
            }
            if (cutOff && attempt.failsOver()) {
                attempt.stop(new Attempt.Stop(StopCause.CUT_OFF));
            }
            if (overdue) {
                attempt.speakOn(null); // Silence may be the gateway's, so any session will do.
                tell(attempt);
            }
        }
    }
}
