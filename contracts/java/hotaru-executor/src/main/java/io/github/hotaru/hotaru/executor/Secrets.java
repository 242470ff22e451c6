package io.github.hotaru.hotaru.executor;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;

/** The values of an attempt's secret parameters, in each form that is masked. */
final class Secrets {
    static final String MASK = "********";

    /** Each has one char for each byte of UTF-8, so that String's searches work on output that is not text. */
    private final List<String> forms;

    Secrets(List<String> values) {
        forms = values.stream().flatMap(value -> Stream.of(value, value.strip())).flatMap(Secrets::formsOf)
                .filter(form -> !form.isEmpty()).distinct().map(Secrets::bytesOf).toList();
    }

    /** Returns a value as it is, and as JSON and URLs write it. */
    private static Stream<String> formsOf(String value) {
        String quoted = Json.write(value);
        String json = quoted.substring(1, quoted.length() - 1);
        String query = URLEncoder.encode(value, StandardCharsets.UTF_8);
        String strict = query.replace("*", "%2A").replace("%7E", "~");
        String segment = strict.replace("+", "%20");
        for (char allowed : "!$&'()*+,;=:@".toCharArray()) {
            segment = segment.replace(String.format("%%%02X", (int) allowed), String.valueOf(allowed));
        }
        return Stream.of(value, json, escaped(json, "&<>\u2028\u2029"), escaped(json, "&<>='\u2028\u2029"),
                query, query.replace("+", "%20"), strict, strict.replace("+", "%20"),
                segment, segment.replace("%2F", "/"), segment.replace("@", "%40"));
    }

    /** Escapes more of a JSON string, as Go and Gson do to make it safe in HTML. */
    private static String escaped(String json, String characters) {
        String safe = json;
        for (char character : characters.toCharArray()) {
            safe = safe.replace(String.valueOf(character), String.format("\\u%04x", (int) character));
        }
        return safe;
    }

    private static String bytesOf(String text) {
        return new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.ISO_8859_1);
    }

    boolean isEmpty() {
        return forms.isEmpty();
    }

    String mask(String text) {
        if (isEmpty()) {
            return text;
        }
        String bytes = bytesOf(text);
        return new String(release(bytes, bytes.length(), 0).masked(), StandardCharsets.UTF_8);
    }

    /** Returns how much of held is before any secret that may be unfinished. */
    int safeLength(String held) {
        int end = held.length();
        for (String form : forms) {
            for (int at = Math.max(held.length() - form.length() + 1, 0); at < end; at++) {
                if (form.regionMatches(0, held, at, held.length() - at)) {
                    end = at;
                }
            }
        }
        return end;
    }

    /** Some masked bytes, and how many of those that follow belong to their last mask. */
    record Released(byte[] masked, int covered) {
    }

    /**
     * Masks held up to end, of which the first covered belong to an earlier mask. Each stretch
     * that secrets cover is replaced whole, so that one which overlaps another shows no part.
     */
    Released release(String held, int end, int covered) {
        var starts = new BitSet();
        for (String form : forms) {
            for (int at = held.indexOf(form); at >= 0 && at < end; at = held.indexOf(form, at + 1)) {
                starts.set(at);
            }
        }
        var masked = new StringBuilder();
        int done = covered;
        for (int at = starts.nextSetBit(0); at >= 0; at = starts.nextSetBit(at + 1)) {
            if (at >= done) {
                masked.append(held, done, at).append(MASK);
            }
            for (String form : forms) {
                done = held.startsWith(form, at) ? Math.max(done, at + form.length()) : done;
            }
        }
        masked.append(held, Math.min(done, end), end);
        return new Released(masked.toString().getBytes(StandardCharsets.ISO_8859_1), Math.max(done - end, 0));
    }
}
