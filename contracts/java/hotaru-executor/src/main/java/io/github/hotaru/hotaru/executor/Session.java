package io.github.hotaru.hotaru.executor;

import com.fasterxml.jackson.core.JsonProcessingException;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One connection to a gateway, with a thread that reads and one that writes. The instance's lock guards what is to be sent. */
final class Session {
    static final long SILENCE_LIMIT = TimeUnit.SECONDS.toNanos(10);
    private static final Logger LOG = LoggerFactory.getLogger(HotaruExecutor.class);
    private static final long HEARTBEAT_INTERVAL = SILENCE_LIMIT / 4;
    /** How long an acknowledgement waits, so that a quick handler's result can replace it. */
    private static final long ACK_DELAY = TimeUnit.MILLISECONDS.toNanos(25);
    /** How long a change of load waits, so that it can share a write with other frames. */
    private static final long LOAD_DELAY = TimeUnit.MILLISECONDS.toNanos(50);
    /** Bounds the answers to a gateway that sends and does not read. */
    private static final int MAX_UNSENT = 250_000;
    private static final int REPORTS_PER_WRITE = 256;

    private final Instance instance;
    /** The socket under any TLS, whose own close would wait for a write that is stuck. */
    private final Socket tcp;
    private final FrameReader in;
    private final OutputStream out;
    private final Signal wake = new Signal();
    private long messages;
    /** Whether the gateway has agreed to HOTARU_HOLD. */
    private boolean canHold;
    private volatile boolean writing;
    private volatile long writeBegan;
    private volatile String abortCause;

    private List<Frame> unsent = new ArrayList<>();
    // An attempt's frame is made only when it is written, so that it is up to date.
    private final Deque<Attempt> due = new ArrayDeque<>();
    private final List<Attempt> delayed = new ArrayList<>();
    private long delayedUntil;
    private long nextHeartbeat = System.nanoTime() + HEARTBEAT_INTERVAL;
    private int reportedLoad;
    /** While this is set, the writer looks at the load by loadDueAt. */
    private boolean loadDue;
    private long loadDueAt;
    private boolean drained;
    private boolean leaving;
    private CompletableFuture<Boolean> logged = CompletableFuture.completedFuture(false);

    Session(Instance instance, Socket tcp, Socket stream) throws IOException {
        this.instance = instance;
        this.tcp = tcp;
        in = new FrameReader(stream.getInputStream());
        out = new BufferedOutputStream(stream.getOutputStream(), 16 << 10);
    }

    /** Sends the first frame, and returns the answer. */
    Frame register(Frame registration) throws IOException {
        write(List.of(registration));
        Frame answer = in.next();
        canHold = answer.list("capabilities").contains("HOTARU_HOLD");
        return answer;
    }

    boolean canHold() {
        return canHold;
    }

    /** Uses the session until it breaks, and returns why it did. */
    String serve() {
        try {
            instance.opened(this);
            Instance.daemon(Thread.currentThread().getName() + "-writer", this::writeLoop).start();
            while (true) {
                readOne();
            }
        } catch (IOException e) {
            return abortCause == null ? e.toString() : abortCause;
        } finally {
            abort("it has ended");
            synchronized (instance) {
                instance.closed(this);
                logged.complete(false);
            }
        }
    }

    private void readOne() throws IOException {
        instance.recordHeard();
        Frame frame;
        try {
            frame = in.next();
        } catch (JsonProcessingException e) {
            LOG.warn("Ignored a line from the gateway that is not a frame"); // The parser's message could quote a secret.
            return;
        }
        synchronized (instance) {
            instance.keepCommitToken(frame);
            switch (frame.type()) {
                case "TRIGGER_JOB", "QUERY_JOB", "CANCEL_JOB", "RELEASE_JOB", "START_JOB", "CHECKPOINTED" ->
                        instance.attempts().handleCommand(this, frame);
                case "PING" -> send(new Frame("PONG")); // It goes ahead of the reports that are still to be made.
                case "LOGGED" -> logged.complete(frame.get(Frame.ERROR).isEmpty());
                case "JOBS_DECLARED" -> instance.declaration().handleDeclared(this, frame);
                case "DRAINED" -> {
                    drained = true;
                    instance.changed();
                }
                default -> { }
            }
            if (unsent.size() + due.size() - instance.attempts().kept() > MAX_UNSENT) {
                throw new IOException("the gateway does not read");
            }
        }
    }

    private void writeLoop() {
        try {
            boolean last = false;
            while (!last && abortCause == null) {
                List<Frame> frames;
                long wakeAt;
                synchronized (instance) {
                    last = leaving && due.size() + delayed.size() <= REPORTS_PER_WRITE;
                    frames = takeFrames(System.nanoTime(), last);
                    wakeAt = nextWrite();
                }
                write(frames);
                if (frames.isEmpty()) {
                    wake.await(wakeAt - System.nanoTime());
                }
            }
        } catch (IOException | InterruptedException | RuntimeException | Error e) {
            abort(e.toString());
        }
    }

    /** Returns when something is next due to be sent. */
    private long nextWrite() {
        long at = delayed.isEmpty() ? nextHeartbeat : delayedUntil;
        return loadDue && loadDueAt - at < 0 ? loadDueAt : at;
    }

    private List<Frame> takeFrames(long now, boolean last) {
        if (now - delayedUntil >= 0 || leaving) {
            delayed.stream().filter(attempt -> !attempt.hasEnded()).forEach(due::add);
            delayed.clear();
        }
        for (int count = 0; count < REPORTS_PER_WRITE && !due.isEmpty(); count++) {
            Attempt attempt = due.remove();
            if (!attempt.isForgotten()) {
                unsent.add(attempt.toFrame(now));
            }
        }
        if (!due.isEmpty()) {
            wake.raise();
        }
        boolean beat = now - nextHeartbeat >= 0;
        if (beat) {
            nextHeartbeat = now + HEARTBEAT_INTERVAL;
            instance.declaration().declare(this);
        }
        if (now - loadDueAt >= 0) {
            loadDue = false;
        }
        if (beat || reportedLoad != instance.attempts().load()) {
            reportedLoad = instance.attempts().load();
            unsent.add(new Frame("HEARTBEAT").put("load", reportedLoad));
        }
        if (last) {
            // The gateway then hangs up. Closing first could reset the connection, and with it what was just sent.
            unsent.add(new Frame("UNREGISTER_EXECUTOR"));
        }
        List<Frame> frames = unsent;
        unsent = new ArrayList<>();
        return frames;
    }

    private void write(List<Frame> frames) throws IOException {
        writeBegan = System.nanoTime();
        writing = true;
        for (Frame frame : frames) {
            messages++;
            out.write(frame.encode(messages));
        }
        out.flush();
        writing = false;
    }

    void send(Frame frame) {
        unsent.add(frame);
        wake.raise();
    }

    /** Returns whether Hotaru has stored the chunks, which is false too if the session ends first. */
    CompletableFuture<Boolean> sendLogs(Frame frame) {
        logged = new CompletableFuture<>();
        send(frame);
        return logged;
    }

    void report(Attempt attempt) {
        due.add(attempt);
        wake.raise();
    }

    /** Reports the attempt after ACK_DELAY, unless it has ended by then. */
    void reportDelayed(Attempt attempt) {
        if (delayed.isEmpty()) {
            delayedUntil = System.nanoTime() + ACK_DELAY;
            wake.raise();
        }
        delayed.add(attempt);
    }

    /** Makes sure that the present load is soon sent. */
    void sendLoadSoon(long now) {
        if (!loadDue && reportedLoad != instance.attempts().load()) {
            loadDue = true;
            loadDueAt = now + LOAD_DELAY;
            wake.raise();
        }
    }

    /** Once a second: ends a write that is stuck, since a socket has no timeout for that. */
    void tick(long now) {
        if (writing && now - writeBegan >= SILENCE_LIMIT) {
            abort("the gateway does not read");
        }
    }

    boolean isDrained() {
        return drained;
    }

    void unregister() {
        leaving = true;
        wake.raise();
    }

    private void abort(String cause) {
        abortCause = abortCause == null ? cause : abortCause;
        wake.raise();
        Link.close(tcp);
    }
}
