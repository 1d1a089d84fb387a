package dev.muster.frontends.consul.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import java.util.Locale;
import java.util.stream.Stream;

/** A check's state. */
enum Status {
    PASSING,
    WARNING,
    CRITICAL;

    static Status parse(String text) {
        return Stream.of(values())
                .filter(status -> status.toString().equals(text))
                .findAny()
                .orElseThrow(() -> new MalformedException(
                        "the status " + Text.quote(text) + " must be passing, warning or critical"));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
