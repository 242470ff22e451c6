package io.github.hotaru.hotaru.executor;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class AttemptsTest {
    private static final String SCRIPT = "x".repeat(128 << 10);

    /** Is never connected. */
    private static final class IdleSocket extends Socket {
        @Override
        public InputStream getInputStream() {
            return InputStream.nullInputStream();
        }

        @Override
        public OutputStream getOutputStream() {
            return OutputStream.nullOutputStream();
        }
    }

    private static Frame trigger(String id) {
        return Frame.about("TRIGGER_JOB", id).put("handlerName", "work").put("scheduledFireTime", "2030-01-01T00:00:00Z").put("script", SCRIPT);
    }

    @Test
    void aQueueOfLargeAttemptsIsFullLongBeforeItsNumber() throws IOException {
        Map<String, Handler> handlers = Map.of("work", execution -> { });
        Settings settings = new ExecutorConfig("billing").key("k").instance("a").concurrency(1).resolve(name -> null, new ArrayList<>());
        var instance = new Instance(settings, handlers, List.of());
        var attempts = new Attempts(instance, handlers, neverStarted -> { });
        int room = 1 + AttemptQueue.MAX_CHARACTERS / SCRIPT.length();
        try (var socket = new IdleSocket()) {
            var session = new Session(instance, socket, socket);
            for (int i = 0; i < 2 * room; i++) {
                attempts.handleCommand(session, trigger(Integer.toString(i)));
            }
            assertThat(attempts.load()).isEqualTo(room);

            attempts.handleCommand(session, Frame.about("QUERY_JOB", "1").flag("withdraw", true));
            assertThat(attempts.load()).isEqualTo(room - 1);
            attempts.handleCommand(session, trigger("later"));
            assertThat(attempts.load()).isEqualTo(room);
        }
    }
}
