package io.github.hotaru.hotaru.executor;

import java.util.concurrent.TimeUnit;

/** Counts the handlers that ended within the last QUICK_RUN, having run for less than that. */
final class QuickRuns {
    /** Well under the queue's MAX_WAIT, so an attempt that is requested ahead finds a place in time. */
    static final long QUICK_RUN = TimeUnit.MILLISECONDS.toNanos(100);
    private static final int BUCKETS = 10;
    private static final long BUCKET_WIDTH = QUICK_RUN / BUCKETS;

    // The buckets are a ring. Each counts the ends within BUCKET_WIDTH of its start.
    private final long[] starts = new long[BUCKETS];
    private final int[] ends = new int[BUCKETS];
    private int latest;

    void record(long startedAt, long endedAt) {
        if (endedAt - startedAt >= QUICK_RUN) {
            return;
        }
        if (ends[latest] == 0 || endedAt - starts[latest] >= BUCKET_WIDTH) {
            latest = (latest + 1) % BUCKETS;
            starts[latest] = endedAt;
            ends[latest] = 0;
        }
        ends[latest]++;
    }

    int count(long now) {
        int total = 0;
        for (int bucket = 0; bucket < BUCKETS; bucket++) {
            if (now - starts[bucket] < QUICK_RUN) {
                total += ends[bucket];
            }
        }
        return total;
    }
}
