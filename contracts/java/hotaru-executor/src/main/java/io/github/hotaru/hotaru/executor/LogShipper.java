package io.github.hotaru.hotaru.executor;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends logs a frame at a time, each until Hotaru has stored it. It works until it is interrupted. */
final class LogShipper implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(HotaruExecutor.class);
    /** How long a line waits, so that it can share a chunk with others. */
    private static final long BATCH_DELAY_MILLIS = 100;
    private static final long RETRY_MILLIS = 1000;

    private final Logs logs;
    /** Answers whether Hotaru has stored the frame. */
    private final Function<Frame, CompletableFuture<Boolean>> sender;
    private final Runnable onStored;

    LogShipper(Logs logs, Function<Frame, CompletableFuture<Boolean>> sender, Runnable onStored) {
        this.logs = logs;
        this.sender = sender;
        this.onStored = onStored;
    }

    @Override
    public void run() {
        try {
            while (true) {
                logs.awaitText();
                Thread.sleep(BATCH_DELAY_MILLIS);
                shipDespiteFailures();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void shipDespiteFailures() throws InterruptedException {
        Throwable failure = null;
        for (boolean reported = false; ; Thread.sleep(RETRY_MILLIS)) {
            try {
                // It is reported here, since logging takes memory too.
                if (failure != null && !reported) {
                    reported = true;
                    LOG.warn("Could not send logs to Hotaru; trying again", failure);
                }
                shipAll();
                return;
            } catch (RuntimeException | Error e) { // A handler may have used up the heap for a moment.
                failure = e;
            }
        }
    }

    private void shipAll() throws InterruptedException {
        for (List<Logs.Chunk> chunks = logs.next(); !chunks.isEmpty(); chunks = logs.next()) {
            if (send(chunks).join()) {
                logs.markStored(chunks.size());
                onStored.run();
                Thread.sleep(logs.isBacklogged() ? 0 : BATCH_DELAY_MILLIS);
            } else {
                Thread.sleep(RETRY_MILLIS);
            }
        }
    }

    private CompletableFuture<Boolean> send(List<Logs.Chunk> chunks) {
        var frame = new Frame("LOG");
        chunks.forEach(chunk -> frame.put(chunk.key(), chunk.text()));
        return sender.apply(frame);
    }
}
