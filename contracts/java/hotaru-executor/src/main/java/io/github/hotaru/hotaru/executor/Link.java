package io.github.hotaru.hotaru.executor;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLSocket;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps up a session with one gateway until it is closed. */
final class Link {
    private static final Logger LOG = LoggerFactory.getLogger(HotaruExecutor.class);
    // A process must be back well within the grace after which its attempts are lost.
    private static final int CONNECT_SECONDS = 5;
    private static final long FIRST_BACKOFF_MILLIS = 50;
    private static final long MAX_BACKOFF_MILLIS = 2000;
    /** A session that ends sooner counts as one more failed try. */
    private static final long STABLE_AFTER = TimeUnit.SECONDS.toNanos(1);

    private final Instance instance;
    private final Address address;
    private final Thread thread;
    private volatile Socket tcp;
    private volatile boolean leaving;
    /** Why there is no session, or null while there is one. */
    private volatile String lastError = "connecting";
    private long backoff = FIRST_BACKOFF_MILLIS;
    private String loggedKind = "";

    /** A gateway's refusal to register the process. */
    private static final class Rejection extends IOException {
        private static final long serialVersionUID = 1L;
        private final String code;

        Rejection(String code, String reason) {
            super("the gateway refused: " + reason + ("AUTHENTICATION_FAILED".equals(code) ? "; check the integration key" : ""));
            this.code = code;
        }
    }

    Link(Instance instance, Address address) {
        this.instance = instance;
        this.address = address;
        thread = Instance.daemon("hotaru-" + address, this::stayConnected);
    }

    static void close(Socket socket) {
        try {
            if (socket != null) {
                socket.close();
            }
        } catch (IOException e) {
            LOG.debug("Cannot close a connection", e);
        }
    }

    void start() {
        thread.start();
    }

    Address address() {
        return address;
    }

    String lastError() {
        return lastError;
    }

    /** Dials no more. An open session goes on until the gateway hangs up. */
    void stopDialling() {
        leaving = true;
    }

    void close() {
        close(tcp);
        thread.interrupt();
    }

    private void stayConnected() {
        while (!leaving) {
            String kind = tryOnce();
            if (leaving) {
                return;
            }
            if (!kind.equals(loggedKind)) { // Each kind of failure is logged once, not at every try.
                loggedKind = kind;
                LOG.warn("Not connected to Hotaru at {}; trying again: {}", address, lastError);
            }
            try {
                Thread.sleep(ThreadLocalRandom.current().nextLong(backoff / 2, backoff));
            } catch (InterruptedException e) {
                return;
            }
            backoff = Math.min(2 * backoff, MAX_BACKOFF_MILLIS);
        }
    }

    /** Connects and serves, and returns the kind of failure that ended it. */
    private String tryOnce() {
        try (var socket = new Socket()) {
            tcp = socket;
            Session session = connect(socket);
            LOG.info("Connected to Hotaru at {} as {}", address, instance.settings().name());
            long opened = System.nanoTime();
            loggedKind = "";
            lastError = null;
            lastError = session.serve();
            backoff = System.nanoTime() - opened >= STABLE_AFTER ? FIRST_BACKOFF_MILLIS : backoff;
        } catch (Rejection e) {
            lastError = e.getMessage();
            if (!"NODE_DRAINING".equals(e.code)) {
                instance.rejected(address, lastError);
            }
            return e.code;
        } catch (IOException | RuntimeException | Error e) { // A handler may have used up the heap for a moment.
            lastError = e.toString();
        }
        return "unreachable";
    }

    private Session connect(Socket socket) throws IOException {
        ScheduledFuture<?> abandon = instance.timer().schedule(() -> close(socket), CONNECT_SECONDS, TimeUnit.SECONDS);
        try {
            socket.connect(new InetSocketAddress(address.host(), address.port())); // The name is looked up at each try.
            socket.setTcpNoDelay(true);
            socket.setSoTimeout((int) TimeUnit.NANOSECONDS.toMillis(Session.SILENCE_LIMIT));
            return register(new Session(instance, socket, secure(socket)));
        } catch (IOException e) {
            boolean inTime = abandon.getDelay(TimeUnit.NANOSECONDS) > 0;
            throw inTime ? e : new SocketTimeoutException("the gateway did not answer within " + CONNECT_SECONDS + " s");
        } finally {
            abandon.cancel(false);
        }
    }

    private Socket secure(Socket socket) throws IOException {
        Settings settings = instance.settings();
        if (settings.tls() == null) {
            return socket;
        }
        var secured = (SSLSocket) settings.tls().getSocketFactory().createSocket(socket, address.host(), address.port(), true);
        secured.setSSLParameters(settings.tlsParameters());
        secured.startHandshake();
        return secured;
    }

    private Session register(Session session) throws IOException {
        Frame answer;
        try {
            answer = session.register(instance.registration());
        } catch (IOException e) {
            throw new IOException("register (is this a gateway's port, and does TLS match on both sides?): " + e.getMessage(), e);
        }
        if ("REGISTER_REJECTED".equals(answer.type())) {
            throw new Rejection(answer.get("reasonCode"), answer.get("reason"));
        }
        if (!"REGISTERED".equals(answer.type()) || !answer.list("capabilities").contains("HOTARU_ACCOUNT")) {
            throw new Rejection("MISSING_CAPABILITIES", "it is not Hotaru's");
        }
        return session;
    }
}
