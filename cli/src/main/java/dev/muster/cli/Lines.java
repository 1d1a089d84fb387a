package dev.muster.cli;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.text.Text;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** Endpoints as text for people. Whatever a registrant wrote stays on its line. */
final class Lines {
    private static final Pattern WORD = Pattern.compile("[^\\s\"=,]+");

    private Lines() {}

    /** The address, then whatever differs from the defaults. */
    static String of(Endpoint endpoint) {
        StringJoiner line = new StringJoiner(" ").add(endpoint.address());
        if (!endpoint.id().equals(endpoint.address())) {
            line.add("id=" + word(endpoint.id()));
        }
        if (endpoint.weight() != Endpoint.DEFAULT_WEIGHT) {
            line.add("weight=" + endpoint.weight());
        }
        endpoint.metadata().forEach((key, value) -> line.add(word(key) + "=" + word(value)));
        return line.toString();
    }

    static String time(Instant time) {
        return time.truncatedTo(ChronoUnit.SECONDS).toString();
    }

    static String endpoints(int count) {
        return count + (count == 1 ? " endpoint" : " endpoints");
    }

    static String word(String text) {
        return Text.escape(WORD.matcher(text).matches() ? text : Json.text(text));
    }
}
