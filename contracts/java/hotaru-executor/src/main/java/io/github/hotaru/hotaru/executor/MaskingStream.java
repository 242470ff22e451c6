package io.github.hotaru.hotaru.executor;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;

/** Masks secrets even where they are split between writes. */
final class MaskingStream extends OutputStream {
    private final Secrets secrets;
    private final OutputStream out;
    private String held = "";
    private int covered;
    private boolean closed;

    MaskingStream(Secrets secrets, OutputStream out) {
        this.secrets = secrets;
        this.out = out;
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value});
    }

    @Override
    public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
        if (!closed) {
            held += new String(bytes, offset, length, StandardCharsets.ISO_8859_1);
            release(secrets.safeLength(held));
        }
    }

    @Override
    public void flush() throws IOException {
        out.flush();
    }

    /** Writes what was held back. Later writes are dropped, since they might complete a secret. */
    @Override
    public synchronized void close() throws IOException {
        closed = true;
        release(held.length());
    }

    private void release(int end) throws IOException {
        Secrets.Released released = secrets.release(held, end, covered);
        held = held.substring(end);
        covered = released.covered();
        out.write(released.masked());
    }
}
