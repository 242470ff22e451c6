package io.github.hotaru.hotaru.executor;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;

/**
 * Decides which attempts run, which wait and which are on hold. It does no I/O and reads no clock. The instance's lock guards it.
 *
 * <p>At most concurrency attempts are placed. An attempt is placed at most once, and never while it is on hold.
 */
final class AttemptQueue {
    /** Bounds the size of the queued attempts: 100,000 triggers with the most parameters would take 3 GiB. */
    static final int MAX_CHARACTERS = 64 << 20;
    /** How long an attempt may wait for a place before it is put on hold. */
    static final long MAX_WAIT = TimeUnit.MILLISECONDS.toNanos(200);
    /** How long a request for a start keeps a place, so that a shard without an owner does not block the others. */
    static final long REQUEST_TIMEOUT = TimeUnit.SECONDS.toNanos(1);
    static final long REQUEST_RESEND = TimeUnit.SECONDS.toNanos(2);
    /** What untilNextDeadline returns if nothing will expire. */
    static final long NEVER = Long.MAX_VALUE;
    private static final Comparator<Attempt> BY_ARRIVAL = Comparator.comparingLong(attempt -> attempt.entry().arrival);

    private final int concurrency;
    /** How many attempts may be queued, which is any state but PLACED. */
    private final int limit;
    private final Set<Attempt> waiting = new TreeSet<>(BY_ARRIVAL);
    private final Set<Attempt> held = new TreeSet<>(BY_ARRIVAL);
    // These are in order of Entry.since. expiring has the waiting attempts that can be put on hold.
    private final Set<Attempt> expiring = new LinkedHashSet<>();
    private final Set<Attempt> requested = new LinkedHashSet<>();
    private final Set<Attempt> unanswered = new LinkedHashSet<>();
    private final QuickRuns quick = new QuickRuns();
    private int placed;
    private long characters;
    private long arrivals;

    /**
     * An attempt arrives as WAITING or HELD. WAITING leads to PLACED or, after MAX_WAIT, to HELD; then come REQUESTED and
     * UNANSWERED. START_JOB leads from any of those three back to WAITING. An attempt can be removed in any state.
     */
    private enum State {
        /** It has not been added, or has been removed. */
        ABSENT,
        /** It may begin, and waits for a place. */
        WAITING,
        /** It is on hold, and no start has been requested. */
        HELD,
        /** It is on hold, and a place is kept for it until Hotaru answers. */
        REQUESTED,
        /** It is on hold, and its request is older than REQUEST_TIMEOUT. */
        UNANSWERED,
        /** It has one of the places in which handlers run. */
        PLACED
    }

    /** The queue's part of an attempt. */
    static final class Entry {
        private State state = State.ABSENT;
        /** Whether the gateway that sent the trigger knows of holds. */
        private boolean canHold;
        private long holds;
        private long arrival;
        private int characters;
        /** When it began to wait, or when its start was last requested. */
        private long since;

        boolean isOnHold() {
            return state == State.HELD || isStartRequested();
        }

        boolean isStartRequested() {
            return state == State.REQUESTED || state == State.UNANSWERED;
        }

        /** Counts how often the attempt has been put on hold. */
        long holds() {
            return holds;
        }

        private int queuedCharacters() {
            return state == State.ABSENT || state == State.PLACED ? 0 : characters;
        }
    }

    AttemptQueue(int concurrency, int limit) {
        this.concurrency = concurrency;
        this.limit = limit;
    }

    /** Counts the attempts that run, wait or are on hold. */
    int load() {
        return placed + queued();
    }

    private int queued() {
        return waiting.size() + held.size() + requested.size() + unanswered.size();
    }

    /** Says whether a place is free and not kept for a requested start. */
    boolean hasSparePlace() {
        return placed + requested.size() < concurrency;
    }

    /** Says whether there is room for a new attempt. One that must start at once is never queued. */
    boolean admits(boolean atOnce) {
        if (atOnce) {
            return hasSparePlace() && queued() == 0;
        }
        boolean beginsNow = hasSparePlace() && waiting.isEmpty() && held.isEmpty();
        return beginsNow || queued() < limit && characters < MAX_CHARACTERS;
    }

    /** Takes a new attempt. It is on hold at once if it would otherwise overtake held attempts. */
    void add(Attempt attempt, boolean canHold, long now) {
        arrivals++;
        Entry entry = attempt.entry();
        entry.canHold = canHold;
        entry.arrival = arrivals;
        entry.characters = sizeOf(attempt.execution());
        if (canHold && !held.isEmpty()) {
            hold(attempt, now);
        } else {
            move(attempt, State.WAITING, now);
        }
    }

    /** Gives a free place to the oldest attempt that may begin. Returns null if it cannot. */
    Attempt place() {
        if (waiting.isEmpty() || placed >= concurrency) {
            return null;
        }
        Attempt oldest = first(waiting);
        if (oldest.entry().holds == 0 && !hasSparePlace()) {
            return null; // A new attempt must not take the place that an older attempt has requested.
        }
        move(oldest, State.PLACED, 0);
        return oldest;
    }

    /** Ends the hold with that number, and says whether the attempt was on it. */
    boolean release(Attempt attempt, long hold, long now) {
        if (!attempt.entry().isOnHold() || attempt.entry().holds != hold) {
            return false;
        }
        move(attempt, State.WAITING, now);
        return true;
    }

    /** Frees whatever the attempt has: its turn, its request or its place. */
    void remove(Attempt attempt) {
        move(attempt, State.ABSENT, 0);
    }

    void recordRun(long startedAt, long endedAt) {
        quick.record(startedAt, endedAt);
    }

    /** Stops keeping places for the requests that are older than REQUEST_TIMEOUT. */
    void expireRequests(long now) {
        while (timeLeft(requested, REQUEST_TIMEOUT, now) <= 0) {
            Attempt oldest = first(requested);
            move(oldest, State.UNANSWERED, oldest.entry().since);
        }
    }

    /** Puts on hold the attempts that have waited for MAX_WAIT, and returns them. */
    List<Attempt> holdOverdue(long now) {
        List<Attempt> overdue = new ArrayList<>();
        while (timeLeft(expiring, MAX_WAIT, now) <= 0) {
            Attempt oldest = first(expiring);
            hold(oldest, now);
            overdue.add(oldest);
        }
        return overdue;
    }

    /**
     * Returns the oldest held attempt if a start should be requested for it, and else null. It requests ahead
     * by as many as have just run quickly, so that short handlers do not idle while the answer is on its way.
     */
    Attempt request(long now) {
        if (held.isEmpty() || placed + waiting.size() + requested.size() - quick.count(now) >= concurrency) {
            return null;
        }
        Attempt oldest = first(held);
        move(oldest, State.REQUESTED, now);
        return oldest;
    }

    /** Returns the unanswered requests to send again, those that have waited longest first. */
    List<Attempt> repeatRequests(long now) {
        List<Attempt> repeats = new ArrayList<>();
        while (timeLeft(unanswered, repeats.size() < Attempts.MAX_RESENDS ? REQUEST_RESEND : Attempt.MAX_RESEND, now) <= 0) {
            Attempt oldest = first(unanswered);
            move(oldest, State.UNANSWERED, now);
            repeats.add(oldest);
        }
        return repeats;
    }

    /** Returns how long it is until the next wait or request expires, or NEVER. */
    long untilNextDeadline(long now) {
        return Math.min(timeLeft(expiring, MAX_WAIT, now), timeLeft(requested, REQUEST_TIMEOUT, now));
    }

    private void hold(Attempt attempt, long now) {
        attempt.entry().holds++;
        move(attempt, State.HELD, now);
    }

    /** The only place where a state changes, so the sets and counts always agree with it. */
    private void move(Attempt attempt, State to, long since) {
        Entry entry = attempt.entry();
        switch (entry.state) {
            case WAITING -> {
                waiting.remove(attempt);
                expiring.remove(attempt);
            }
            case HELD -> held.remove(attempt);
            case REQUESTED -> requested.remove(attempt);
            case UNANSWERED -> unanswered.remove(attempt);
            case PLACED -> placed--;
            default -> { }
        }
        characters -= entry.queuedCharacters();

        entry.state = to;
        entry.since = since;

        characters += entry.queuedCharacters();
        switch (to) {
            case WAITING -> {
                waiting.add(attempt);
                if (entry.canHold) {
                    expiring.add(attempt);
                }
            }
            case HELD -> held.add(attempt);
            case REQUESTED -> requested.add(attempt);
            case UNANSWERED -> unanswered.add(attempt);
            case PLACED -> placed++;
            default -> { }
        }
    }

    /** Returns how long it is until the first of the attempts has waited for that span, or NEVER if there is none. */
    private static long timeLeft(Set<Attempt> attempts, long span, long now) {
        return attempts.isEmpty() ? NEVER : span - (now - first(attempts).entry().since);
    }

    private static Attempt first(Set<Attempt> attempts) {
        return attempts.iterator().next();
    }

    private static int sizeOf(Execution execution) {
        int size = execution.script().source().length() + execution.checkpoint().length() + execution.itemParam().length();
        for (Map.Entry<String, String> param : execution.params().entrySet()) {
            size += param.getKey().length() + param.getValue().length();
        }
        return size;
    }
}
