package dev.muster.frontends.eureka.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** An instance's status. Only one that is up is listed. */
enum Status {
    // In the order of the alphabet, which is that of the hash.
    DOWN,
    OUT_OF_SERVICE,
    STARTING,
    UNKNOWN,
    UP;

    static Optional<Status> find(String text) {
        return Stream.of(values())
                .filter(status -> status.name().equalsIgnoreCase(text))
                .findAny();
    }

    static Status parse(String text) {
        return find(text)
                .orElseThrow(() -> new MalformedException(
                        "the status " + Text.quote(text) + " must be one of " + List.of(values())));
    }
}
