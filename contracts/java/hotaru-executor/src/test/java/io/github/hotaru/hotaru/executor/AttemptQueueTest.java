package io.github.hotaru.hotaru.executor;

import static io.github.hotaru.hotaru.executor.AttemptQueue.MAX_WAIT;
import static io.github.hotaru.hotaru.executor.AttemptQueue.REQUEST_RESEND;
import static io.github.hotaru.hotaru.executor.AttemptQueue.REQUEST_TIMEOUT;
import static io.github.hotaru.hotaru.executor.QuickRuns.QUICK_RUN;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AttemptQueueTest {
    private static final int CONCURRENCY = 2;
    private static final int LIMIT = 300;

    private final Instance instance =
            new Instance(new ExecutorConfig("billing").key("k").instance("a").resolve(name -> null, new ArrayList<>()), Map.of(), List.of());
    private final AttemptQueue queue = new AttemptQueue(CONCURRENCY, LIMIT);
    /** Is about to overflow, as System.nanoTime may. */
    private long now = Long.MAX_VALUE - MAX_WAIT / 2;

    private Attempt add() {
        var attempt = new Attempt(instance, Frame.about("TRIGGER_JOB", "a").put("scheduledFireTime", "2030-01-01T00:00:00Z"), execution -> { });
        queue.add(attempt, true, now);
        return attempt;
    }

    private List<Attempt> placeAll() {
        return Stream.generate(queue::place).takeWhile(Objects::nonNull).toList();
    }

    private List<Attempt> requestAll() {
        return Stream.generate(() -> queue.request(now)).takeWhile(Objects::nonNull).toList();
    }

    /** Returns that many attempts on hold, with every place free. */
    private List<Attempt> hold(int count) {
        List<Attempt> attempts = Stream.generate(this::add).limit(count).toList();
        now += MAX_WAIT;
        assertThat(queue.holdOverdue(now)).isEqualTo(attempts);
        return attempts;
    }

    @Test
    void aWaitEndsInAHoldAfterExactlyMaxWait() {
        assertThat(queue.untilNextDeadline(now)).isEqualTo(AttemptQueue.NEVER);
        Attempt attempt = add();
        assertThat(queue.untilNextDeadline(now)).isEqualTo(MAX_WAIT);
        assertThat(queue.holdOverdue(now + MAX_WAIT - 1)).isEmpty();
        assertThat(queue.holdOverdue(now + MAX_WAIT)).containsExactly(attempt);
        assertThat(placeAll()).isEmpty();
    }

    @Test
    void aRequestKeepsItsPlaceUntilItIsRemovedOrTimesOut() {
        List<Attempt> held = hold(3);
        assertThat(requestAll()).isEqualTo(held.subList(0, 2));
        queue.remove(held.get(0));
        assertThat(requestAll()).containsExactly(held.get(2));
        Attempt newcomer = add();
        queue.expireRequests(now + REQUEST_TIMEOUT - 1);
        assertThat(placeAll()).isEmpty();
        queue.expireRequests(now + REQUEST_TIMEOUT);
        assertThat(placeAll()).containsExactly(newcomer);
    }

    @Test
    void itRequestsAheadByTheHandlersThatHaveJustRunQuickly() {
        hold(20);
        queue.recordRun(now - QUICK_RUN, now);
        for (int i = 0; i < 3; i++) {
            queue.recordRun(now - QUICK_RUN + 1, now);
        }
        List<Attempt> requested = requestAll();
        assertThat(requested).hasSize(CONCURRENCY + 3);
        requested.forEach(queue::remove);
        now += QUICK_RUN;
        assertThat(requestAll()).hasSize(CONCURRENCY);
    }

    @Test
    void repeatedRequestsAreBoundedAndTakeTurns() {
        List<Attempt> held = hold(Attempts.MAX_RESENDS + 50);
        held.forEach(attempt -> queue.recordRun(now, now));
        assertThat(requestAll()).isEqualTo(held);
        queue.expireRequests(now + REQUEST_TIMEOUT);
        assertThat(queue.repeatRequests(now + REQUEST_RESEND - 1)).isEmpty();
        assertThat(queue.repeatRequests(now + REQUEST_RESEND)).isEqualTo(held.subList(0, Attempts.MAX_RESENDS));
        assertThat(queue.repeatRequests(now + REQUEST_RESEND + 1)).isEqualTo(held.subList(Attempts.MAX_RESENDS, held.size()));
        assertThat(queue.repeatRequests(now + 2 * Attempt.MAX_RESEND)).isEqualTo(held);
    }

    @Test
    void inAnyOrderOfEventsAnAttemptIsPlacedOnceInItsTurnAndNeverOnHold() {
        var random = new Random(1);
        // The test's own account: what is queued, oldest first, and what may not begin.
        List<Attempt> queued = new ArrayList<>();
        Set<Attempt> onHold = new HashSet<>();
        Set<Attempt> requested = new HashSet<>();
        List<Attempt> running = new ArrayList<>();
        int placedAfterHold = 0;
        for (int step = 0; step < 20_000; step++) {
            Attempt some = queued.isEmpty() ? null : queued.get(random.nextInt(queued.size()));
            int event = random.nextInt(10);
            if (event < 2 && queue.admits(false)) {
                boolean behindHeld = !requested.containsAll(onHold);
                queued.add(add());
                if (behindHeld) {
                    onHold.add(queued.get(queued.size() - 1));
                }
            } else if (event < 6 && some != null) {
                boolean rightNumber = random.nextInt(4) > 0;
                boolean released = queue.release(some, some.entry().holds() - (rightNumber ? 0 : 1), now);
                assertThat(released).isEqualTo(rightNumber && onHold.remove(some));
                requested.retainAll(onHold);
            } else if (event == 6 && some != null) {
                queue.remove(some);
                Stream.of(queued, onHold, requested).forEach(attempts -> attempts.remove(some));
            } else if (event == 7 && !running.isEmpty()) {
                queue.remove(running.remove(0));
                queue.recordRun(now, now);
            } else {
                now += random.nextLong(MAX_WAIT);
            }

            queue.expireRequests(now);
            for (Attempt attempt : placeAll()) {
                assertThat(queued.stream().filter(other -> !onHold.contains(other)).findFirst()).containsSame(attempt);
                queued.remove(attempt);
                running.add(attempt);
                placedAfterHold += attempt.entry().holds() > 0 ? 1 : 0;
            }
            onHold.addAll(queue.holdOverdue(now));
            for (Attempt attempt : requestAll()) {
                assertThat(queued.stream().filter(other -> onHold.contains(other) && !requested.contains(other)).findFirst()).containsSame(attempt);
                requested.add(attempt);
            }
            assertThat(running.size()).isLessThanOrEqualTo(CONCURRENCY);
            assertThat(queue.load()).isEqualTo(queued.size() + running.size());
        }
        assertThat(placedAfterHold).isGreaterThan(100);
    }
}
