package io.github.hotaru.hotaru.executor;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One line of the protocol. docs/reference/protocol.md has the types and the keys. */
record Frame(String type, Map<String, String> payload) {
    static final String ATTEMPT = "executionId";
    static final String ERROR = "errorMessage";

    Frame(String type) {
        this(type, new LinkedHashMap<>());
    }

    static Frame about(String type, String attempt) {
        return new Frame(type).put(ATTEMPT, attempt);
    }

    static Frame decode(String line) throws IOException {
        try (JsonParser in = Json.FACTORY.createParser(line)) {
            String type = "";
            Map<String, String> payload = new LinkedHashMap<>();
            if (in.nextToken() != JsonToken.START_OBJECT) {
                throw new JsonParseException(in, "it is not an object");
            }
            for (String key = in.nextFieldName(); key != null; key = in.nextFieldName()) {
                JsonToken value = in.nextToken();
                if ("type".equals(key)) {
                    type = in.getValueAsString("");
                } else if ("payload".equals(key) && value == JsonToken.START_OBJECT) {
                    readPayload(in, payload);
                }
                in.skipChildren();
            }
            return new Frame(type, payload);
        }
    }

    private static void readPayload(JsonParser in, Map<String, String> payload) throws IOException {
        for (String key = in.nextFieldName(); key != null; key = in.nextFieldName()) {
            JsonToken value = in.nextToken();
            if (value.isScalarValue() && value != JsonToken.VALUE_NULL) {
                payload.put(key, in.getText());
            }
            in.skipChildren();
        }
    }

    byte[] encode(long messageId) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("messageId", Long.toString(messageId));
        fields.put("type", type);
        fields.put("payload", payload);
        return (Json.write(fields) + "\n").getBytes(StandardCharsets.UTF_8);
    }

    Frame put(String key, Object value) {
        payload.put(key, value.toString());
        return this;
    }

    Frame flag(String key, boolean set) {
        return set ? put(key, true) : this;
    }

    String get(String key) {
        return payload.getOrDefault(key, "");
    }

    boolean is(String key) {
        return "true".equals(get(key));
    }

    /** Returns the comma-separated values of key. */
    List<String> list(String key) {
        return List.of(get(key).split(" *, *"));
    }

    /** Returns the value as a number, or zero if it is none. */
    long number(String key) {
        try {
            return get(key).isEmpty() ? 0 : Long.parseLong(get(key));
        } catch (NumberFormatException e) {
            return 0;
        }
    }

    /** Returns the entries whose keys start with prefix, without it. */
    Map<String, String> under(String prefix) {
        Map<String, String> found = new LinkedHashMap<>();
        payload.forEach((key, value) -> {
            if (key.startsWith(prefix)) {
                found.put(key.substring(prefix.length()), value);
            }
        });
        return found;
    }
}
