package io.github.hotaru.hotaru.executor;

/** What only a person can fix: a bad configuration, or a key or a job that Hotaru refuses. */
public final class HotaruException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public HotaruException(String message) {
        super(message);
    }
}
