package io.github.hotaru.hotaru.executor;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a gateway listens. */
record Address(String host, int port) {
    private static final Pattern FORM = Pattern.compile("(?:\\[([^\\[\\]/]+)]|([^\\[\\]/:]+)):(\\d{1,5})");

    /** Returns nothing for an invalid address, which would otherwise be dialled for ever. */
    static Optional<Address> parse(String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches()) {
            return Optional.empty();
        }
        var address = new Address(parts.group(parts.group(1) == null ? 2 : 1), Integer.parseInt(parts.group(3)));
        return Optional.of(address).filter(parsed -> parsed.port > 0 && parsed.port <= 0xffff);
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
