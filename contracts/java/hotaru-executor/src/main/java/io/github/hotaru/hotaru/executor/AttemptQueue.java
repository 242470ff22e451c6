package io.github.hotaru.hotaru.executor;

import java.util.LinkedHashMap;
import java.util.Map;

/** The attempts that wait for a worker, oldest first. The instance's lock guards it. */
final class AttemptQueue {
    /** Bounds what their number cannot: 100,000 triggers with the most parameters would take 3 GiB. */
    static final int MAX_CHARACTERS = 64 << 20;

    private final Map<Attempt, Integer> weights = new LinkedHashMap<>();
    private long characters;

    boolean isFull() {
        return characters >= MAX_CHARACTERS;
    }

    void add(Attempt attempt) {
        Execution execution = attempt.execution();
        int weight = execution.script().source().length() + execution.checkpoint().length() + execution.itemParam().length();
        for (Map.Entry<String, String> param : execution.params().entrySet()) {
            weight += param.getKey().length() + param.getValue().length();
        }
        weights.put(attempt, weight);
        characters += weight;
    }

    /** Returns null if the queue is empty. */
    Attempt oldest() {
        return weights.isEmpty() ? null : weights.keySet().iterator().next();
    }

    /** Does nothing to an attempt that is not queued. */
    void remove(Attempt attempt) {
        Integer weight = weights.remove(attempt);
        if (weight != null) {
            characters -= weight;
        }
    }
}
