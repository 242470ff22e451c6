package io.github.hotaru.hotaru.executor;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;

/** Writes to an attempt's log and to the application's. A line is masked as text, before either sees it. */
final class ExecutionLogger extends LegacyAbstractLogger {
    private static final long serialVersionUID = 1L;
    private static final Logger APPLICATION_LOG = LoggerFactory.getLogger(Execution.class);

    private final transient Execution execution;
    private final transient OutputStream kept;

    ExecutionLogger(Execution execution, OutputStream kept) {
        this.execution = execution;
        this.kept = kept;
        name = APPLICATION_LOG.getName();
    }

    @Override
    protected void handleNormalizedLoggingCall(Level level, Marker marker, String pattern, Object[] arguments, Throwable thrown) {
        String message = MessageFormatter.basicArrayFormat(pattern, arguments);
        String text = execution.mask(thrown == null ? String.valueOf(message) : message + "\n" + Failure.stackOf(thrown));
        APPLICATION_LOG.atLevel(level).log("{} {}: {}", execution.job(), execution.id(), text);
        String line = Instant.now().truncatedTo(ChronoUnit.MILLIS) + " " + level + " " + text + "\n";
        try {
            kept.write(line.getBytes(StandardCharsets.UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e); // Writing to an attempt's log never fails.
        }
    }

    @Override
    protected String getFullyQualifiedCallerName() {
        return null;
    }

    @Override
    public boolean isTraceEnabled() {
        return true;
    }

    @Override
    public boolean isDebugEnabled() {
        return true;
    }

    @Override
    public boolean isInfoEnabled() {
        return true;
    }

    @Override
    public boolean isWarnEnabled() {
        return true;
    }

    @Override
    public boolean isErrorEnabled() {
        return true;
    }
}
