package dev.muster.cli;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Metadata as options give it, in the form {@code KEY=VALUE}. */
final class Pairs {
    private Pairs() {}

    static Map.Entry<String, String> parse(String option, String pair) {
        int equals = pair.indexOf('=');
        if (equals < 1) {
            throw new MalformedException(option + " " + Text.quote(pair) + " must be KEY=VALUE");
        }
        return Map.entry(pair.substring(0, equals), pair.substring(equals + 1));
    }

    static Map<String, String> parse(String option, List<String> pairs) {
        Map<String, String> parsed = new HashMap<>();
        for (String text : pairs) {
            Map.Entry<String, String> pair = parse(option, text);
            if (parsed.put(pair.getKey(), pair.getValue()) != null) {
                throw new MalformedException(option + " repeats the key " + Text.quote(pair.getKey()));
            }
        }
        return parsed;
    }
}
