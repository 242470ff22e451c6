package io.github.hotaru.hotaru.executor;

import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;

/** What a handler is told about its run, and how it speaks to Hotaru. Any thread may use it. */
public final class Execution {
    private static final int MAX_CHECKPOINT = 4 << 10;

    private final Frame trigger;
    private final ZonedDateTime scheduledAt;
    private final Map<String, String> params;
    private final Secrets secrets;
    /** Null in an execution that a test has made. */
    private final Attempt attempt;

    /** Code that is stored with a job, and the job's version. The library never runs it. */
    public record Script(String language, String source, long version) {
    }

    /** Some work, and the checkpoint that follows it. */
    public record Batch<T>(List<T> items, String next) {
    }

    /** Finds the batch after a checkpoint, which is empty at the very start. */
    @FunctionalInterface
    public interface BatchSource<T> {
        Batch<T> fetch(String after) throws Exception;
    }

    /** Does the work of a batch. */
    @FunctionalInterface
    public interface BatchProcessor<T> {
        void process(List<T> items) throws Exception;
    }

    Execution(Frame trigger, Attempt attempt) {
        this.trigger = trigger;
        this.attempt = attempt;
        scheduledAt = inZone(Instant.parse(trigger.get("scheduledFireTime")), trigger.get("zone"), (int) trigger.number("zoneOffset"));
        params = Collections.unmodifiableMap(trigger.under("param."));
        secrets = new Secrets(trigger.under("secret.").keySet().stream().map(name -> params.getOrDefault(name, "")).toList());
    }

    /** Makes an execution with which to test a handler. Its checkpoints, progress and output go nowhere. */
    public static Execution forTest(ZonedDateTime scheduledAt, Map<String, String> params) {
        Frame trigger = new Frame("TRIGGER_JOB").put("scheduledFireTime", scheduledAt.toInstant())
                .put("zone", scheduledAt.getZone()).put("zoneOffset", scheduledAt.getOffset().getTotalSeconds())
                .put("jobId", "test").put("parentExecutionId", "test").put("rootExecutionId", "test@" + scheduledAt.toInstant());
        params.forEach((name, value) -> trigger.put("param." + name, value));
        return new Execution(trigger, null);
    }

    /** Makes an execution for a test, like this one but for an item that resumes at a checkpoint. */
    public Execution forTestOfItem(int item, int items, String itemParam, String checkpoint) {
        var changed = new Frame(trigger.type());
        changed.payload().putAll(trigger.payload());
        return new Execution(changed.put("item", item).put("items", items).put("itemParam", itemParam).put("checkpoint", checkpoint), null);
    }

    /** Uses this JVM's rules only where they agree with Hotaru's offset, so that the local time is the one that was scheduled. */
    private static ZonedDateTime inZone(Instant instant, String zone, int offset) {
        ZonedDateTime fixed = instant.atZone(ZoneOffset.ofTotalSeconds(offset));
        try {
            ZonedDateTime own = instant.atZone(ZoneId.of(zone));
            return own.getOffset().equals(fixed.getOffset()) ? own : fixed;
        } catch (DateTimeException e) {
            return fixed;
        }
    }

    /** Returns what {@code hotaru executions} knows it by. */
    public String id() {
        return trigger.get("parentExecutionId");
    }

    public String job() {
        return trigger.get("jobId");
    }

    /** Returns the slot, or the time of a manual trigger, in the job's zone. Work out periods from it: a run can be late. */
    public ZonedDateTime scheduledAt() {
        return scheduledAt;
    }

    /** Returns the job's parameters, with those of a trigger laid over them. */
    public Map<String, String> params() {
        return params;
    }

    /** Counts from 1. */
    public int attempt() {
        return (int) trigger.number("runAttempt") + 1;
    }

    /** The same for every attempt of an item, and differs between items and executions. */
    public String idempotencyKey() {
        return trigger.get("rootExecutionId");
    }

    /** Is higher than that of every earlier attempt of the job. */
    public long fencingToken() {
        return trigger.number("fencingToken");
    }

    /** Returns this attempt's piece of the execution, from 0. */
    public int item() {
        return (int) trigger.number("item");
    }

    /** Is 1 unless the job is sharded or broadcast. */
    public int items() {
        return (int) Math.max(trigger.number("items"), 1);
    }

    public String itemParam() {
        return trigger.get("itemParam");
    }

    /** Returns the last checkpoint that an earlier attempt of the item saved, or empty text. */
    public String checkpoint() {
        return trigger.get("checkpoint");
    }

    public Script script() {
        return new Script(trigger.get("language"), trigger.get("script"), trigger.number("jobVersion"));
    }

    /** Returns the attempt's span as a W3C traceparent, or empty text if Hotaru does not trace. */
    public String traceParent() {
        return trigger.get("traceparent");
    }

    /** Says whether the handler has been told to stop. Unlike the thread's interrupt, nothing clears this. */
    public boolean isStopped() {
        return stopCause().isPresent();
    }

    public Optional<StopCause> stopCause() {
        return Optional.ofNullable(attempt).map(Attempt::stopped).map(Attempt.Stop::cause);
    }

    /** Throws {@link StoppedException} if the handler has been told to stop. */
    public void throwIfStopped() {
        if (attempt != null) {
            attempt.throwIfStopped();
        }
    }

    /**
     * Stores where the item has got to, in up to 4 KiB of UTF-8. It returns once Hotaru has
     * committed it, so it waits during an outage.
     *
     * @throws StoppedException if the handler must stop; at shutdown that hands the item to another instance
     */
    public void saveCheckpoint(String checkpoint) throws InterruptedException {
        int size = checkpoint.getBytes(StandardCharsets.UTF_8).length;
        if (size > MAX_CHECKPOINT || !StandardCharsets.UTF_8.newEncoder().canEncode(checkpoint)) {
            throw new PermanentException("a checkpoint must be valid UTF-8 of at most " + MAX_CHECKPOINT + " bytes; this has " + size);
        }
        if (attempt != null) {
            attempt.saveCheckpoint(checkpoint);
        }
    }

    /** Says how far the handler is; total is 0 if it is not known. It never waits, and Hotaru hears within a second. */
    public void progress(long done, long total) {
        if (attempt != null) {
            attempt.progress(done, total);
        }
    }

    /** Fetches and processes until a batch is empty, with a checkpoint after each. A later attempt repeats at most one. */
    public <T> void batches(BatchSource<T> source, BatchProcessor<T> processor) throws Exception {
        String after = checkpoint();
        while (true) {
            throwIfStopped();
            Batch<T> batch = source.fetch(after);
            if (batch.items().isEmpty()) {
                return;
            }
            processor.process(batch.items());
            after = batch.next();
            saveCheckpoint(after);
        }
    }

    /** Returns a logger whose lines Hotaru keeps, at every level. They also go to SLF4J. Secrets are masked in both. */
    public Logger log() {
        return new ExecutionLogger(this, attempt == null ? OutputStream.nullOutputStream() : attempt.log());
    }

    /** Returns a UTF-8 stream to the attempt's log in Hotaru, with secrets masked. It never waits and never fails. */
    public PrintStream output() {
        return new PrintStream(attempt == null ? OutputStream.nullOutputStream() : attempt.output(), false, StandardCharsets.UTF_8);
    }

    /** Replaces the values of secret parameters in text. */
    public String mask(String text) {
        return secrets.mask(text);
    }

    /**
     * Returns a stream that passes bytes on with secrets masked, even across writes. It holds
     * back what may be the start of one until it is closed, and does not close out.
     */
    public OutputStream masking(OutputStream out) {
        return new MaskingStream(secrets, out);
    }

    Secrets secrets() {
        return secrets;
    }
}
