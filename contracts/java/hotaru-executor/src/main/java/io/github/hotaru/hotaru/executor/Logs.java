package io.github.hotaru.hotaru.executor;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Keeps what handlers write until Hotaru has stored it. It has its own lock, so that heavy logging delays no result. */
final class Logs {
    /** Each chunk counts CHUNK_COST more than its text against this. */
    static final int MAX_UNSENT = 32 << 20;
    /** The few bytes past the limit tell Hotaru to mark the log as cut. */
    static final int MAX_LOG = (1 << 20) + 4;
    private static final int CHUNK_COST = 128;
    // Escaping can turn one byte into six, and the result must still fit in a frame.
    private static final int CHUNK_BYTES = 16 << 10;
    private static final int FRAME_BYTES = 128 << 10;
    /** Bounds the work that one frame causes in the database. */
    private static final int FRAME_CHUNKS = 200;

    private final Signal written = new Signal();
    /** The logs with text that is not yet in a chunk. */
    private final Set<Log> open = new LinkedHashSet<>();
    private final Deque<Chunk> chunks = new ArrayDeque<>();
    private int unsent;

    record Chunk(String key, String text, int size) {
    }

    Log of(String attempt) {
        return new Log(attempt);
    }

    void awaitText() throws InterruptedException {
        written.await();
    }

    /** Returns the chunks for one frame, and the same again until they are stored. */
    synchronized List<Chunk> next() {
        if (chunks.isEmpty()) {
            List.copyOf(open).forEach(Log::makeChunks);
        }
        List<Chunk> frame = new ArrayList<>();
        int size = 0;
        for (Chunk chunk : chunks) {
            if (frame.size() == FRAME_CHUNKS || size >= FRAME_BYTES) {
                break;
            }
            frame.add(chunk);
            size += chunk.size();
        }
        return frame;
    }

    synchronized void markStored(int count) {
        for (int i = 0; i < count; i++) {
            unsent -= chunks.remove().size() + CHUNK_COST;
        }
    }

    synchronized boolean isEmpty() {
        return unsent == 0;
    }

    synchronized boolean isBacklogged() {
        return !chunks.isEmpty();
    }

    /** Returns end, or the start of the character that end would split. */
    private static int wholeCharacters(byte[] bytes, int start, int end) {
        for (int at = end - 1; at >= Math.max(start, end - 3); at--) {
            int leadingOnes = Integer.numberOfLeadingZeros(~bytes[at] & 0xff) - 24;
            if (leadingOnes != 1) {
                return leadingOnes <= 4 && at + leadingOnes > end ? at : end;
            }
        }
        return end;
    }

    /** One attempt's log. */
    final class Log extends OutputStream {
        private final String attempt;
        private ByteArrayOutputStream text = new ByteArrayOutputStream(0);
        private int taken;
        /** Counts the bytes that found no room since the last that did. */
        private long dropped;
        private int numbered;
        private boolean ended;

        private Log(String attempt) {
            this.attempt = attempt;
        }

        @Override
        public void write(int value) {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) {
            synchronized (Logs.this) {
                int kept = Math.min(length, MAX_LOG - taken);
                if (ended || kept <= 0) {
                    return;
                }
                if (unsent + kept > MAX_UNSENT) {
                    dropped += kept;
                    return;
                }
                addDropMarker();
                add(bytes, offset, kept);
            }
        }

        /** Takes no more text, and returns how many chunks there are. */
        int end() {
            synchronized (Logs.this) {
                addDropMarker();
                ended = true;
                if (text.size() > 0) {
                    makeChunks();
                    written.raise();
                }
                return numbered;
            }
        }

        private void addDropMarker() {
            if (dropped > 0) {
                String marker = "\n[" + dropped + " bytes are missing here: Hotaru could not take them in time]\n";
                add(marker.getBytes(StandardCharsets.UTF_8), 0, marker.length());
                dropped = 0;
            }
        }

        private void add(byte[] bytes, int offset, int length) {
            text.write(bytes, offset, length);
            taken += length;
            unsent += length;
            open.add(this);
            written.raise();
        }

        /** Moves the text into chunks. A character that is not whole yet stays, unless the log has ended. */
        private void makeChunks() {
            byte[] bytes = text.toByteArray();
            int start = 0;
            while (start < bytes.length) {
                int limit = Math.min(bytes.length, start + CHUNK_BYTES);
                int end = ended && limit == bytes.length ? limit : wholeCharacters(bytes, start, limit);
                if (end == start) {
                    break;
                }
                numbered++;
                String part = new String(bytes, start, end - start, StandardCharsets.UTF_8);
                chunks.add(new Chunk("chunk." + attempt + "." + numbered, part, end - start));
                unsent += CHUNK_COST;
                start = end;
            }
            text = new ByteArrayOutputStream(0);
            text.write(bytes, start, bytes.length - start);
            open.remove(this);
        }
    }
}
