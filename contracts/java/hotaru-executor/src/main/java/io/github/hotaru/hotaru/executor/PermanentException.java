package io.github.hotaru.hotaru.executor;

/** A failure that a retry would not fix, so that none is made. It also counts as the cause of another exception. */
public class PermanentException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public PermanentException(String message) {
        super(message);
    }

    public PermanentException(String message, Throwable cause) {
        super(message, cause);
    }
}
