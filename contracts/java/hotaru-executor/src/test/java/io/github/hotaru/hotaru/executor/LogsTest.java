package io.github.hotaru.hotaru.executor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LogsTest {
    private final Logs logs = new Logs();

    private List<String> storeAll() {
        List<String> texts = new ArrayList<>();
        for (List<Logs.Chunk> chunks = logs.next(); !chunks.isEmpty(); chunks = logs.next()) {
            chunks.forEach(chunk -> texts.add(chunk.text()));
            logs.markStored(chunks.size());
        }
        return texts;
    }

    @Test
    void noChunkSplitsACharacter() throws IOException {
        String text = "账😀é".repeat(20_000);
        byte[] bytes = text.getBytes(UTF_8);
        Logs.Log log = logs.of("a");
        log.write(bytes, 0, 5);
        assertThat(storeAll()).containsExactly("账");
        log.write(bytes, 5, bytes.length - 5);
        int count = log.end();
        List<String> rest = storeAll();
        assertThat("账" + String.join("", rest)).isEqualTo(text);
        assertThat(count).isEqualTo(rest.size() + 1);
        assertThat(logs.isEmpty()).isTrue();
    }

    @Test
    void textBeyondWhatMayWaitIsDroppedAndAMarkerSaysHowMuch() throws IOException {
        for (int i = 0; i < 32; i++) {
            logs.of("flood" + i).write(new byte[Logs.MAX_UNSENT / 32]);
        }
        Logs.Log log = logs.of("a");
        log.write("lost".getBytes(UTF_8));
        storeAll();
        log.write("kept".getBytes(UTF_8));
        assertThat(storeAll()).containsExactly("\n[4 bytes are missing here: Hotaru could not take them in time]\nkept");
    }
}
