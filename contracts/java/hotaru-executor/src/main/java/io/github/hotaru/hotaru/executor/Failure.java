package io.github.hotaru.hotaru.executor;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** What a handler threw, as Hotaru is told of it. */
record Failure(String text, boolean permanent) {
    /** More than Hotaru keeps of an error. */
    private static final int MAX_LENGTH = 8 << 10;
    /** Bounds the chain of causes, which can be circular. */
    private static final int MAX_CAUSES = 32;
    private static final int FRAMES = 8;

    /** Gives every cause before any frame, since Hotaru keeps only the start. */
    static Failure of(Throwable thrown, Secrets secrets) {
        try {
            List<Throwable> chain = Stream.iterate(thrown, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES).distinct().toList();
            var text = new StringBuilder();
            for (Throwable link : chain) {
                boolean plain = link instanceof StoppedException || link.getClass() == PermanentException.class;
                text.append(text.isEmpty() ? "" : "\ncaused by: ").append(plain ? link.getMessage() : link.toString());
            }
            Throwable root = chain.get(chain.size() - 1);
            if (!(root instanceof StoppedException || root instanceof PermanentException || root instanceof InterruptedException)) {
                Arrays.stream(root.getStackTrace()).limit(FRAMES).forEach(frame -> text.append("\n\tat ").append(frame));
            }
            String masked = secrets.mask(text.toString());
            boolean permanent = chain.stream().anyMatch(PermanentException.class::isInstance);
            return new Failure(masked.substring(0, Math.min(masked.length(), MAX_LENGTH)), permanent);
        } catch (RuntimeException | Error e) {
            // Its own getMessage may be faulty, or memory may still be short.
            return new Failure(thrown.getClass().getName(), thrown instanceof PermanentException);
        }
    }

    /** Puts the cause of a stop first, since an InterruptedException says nothing of it. */
    Failure explainedBy(String stop) {
        return text.contains(stop) ? this : new Failure(stop + ": " + text, permanent);
    }

    static String stackOf(Throwable thrown) {
        var text = new StringWriter();
        try {
            thrown.printStackTrace(new PrintWriter(text));
        } catch (RuntimeException e) {
            text.append(thrown.getClass().getName());
        }
        return text.toString().stripTrailing();
    }
}
