package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.server.internal.config.UnknownKeys;
import dev.muster.hub.server.internal.http.Call;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * The optional fields of an object in a request. The protocol ignores unknown fields, so that a later client can add some. Only
 * those are refused whose sender plainly expects an effect.
 *
 * @param unsupported settings that other routes take, and that this one cannot apply
 */
public record BodyFields(List<String> optional, List<String> unsupported) {
    public static final BodyFields ENDPOINT = new BodyFields(
            List.of("id", "weight", "metadata", "ttl_ms", "extensions", "if_absent", "attempt_key", "attempt"),
            List.of("services", "namespace"));
    public static final BodyFields REGISTRATION = new BodyFields(
            List.of("extensions", "listings", "attempt_key", "attempt"),
            List.of("weight", "metadata", "ttl_ms", "if_absent", "services", "namespace"));
    public static final BodyFields PEER = new BodyFields(List.of(), List.of("weight", "metadata"));
    public static final BodyFields LISTING = new BodyFields(List.of("weight", "metadata"), List.of());
    public static final BodyFields WITHDRAWAL = new BodyFields(List.of(), List.of("timeout_ms"));
    public static final BodyFields SESSION = new BodyFields(
            List.of("follow", "since", "unfollow", "released", "untracked", "in_use", "leaving"), List.of());

    /** These bound the search for misspellings. */
    private static final int MAX_NAMES = 64;

    private static final int MAX_NAME_LENGTH = 32;

    /** Returns the object, or throws {@link MalformedException}. */
    public JsonValue check(JsonValue object) {
        for (String name : unsupported) {
            if (object.get(name).tree() != null) {
                throw new MalformedException("the field " + Text.quote(name) + " would have no effect here");
            }
        }
        if (object.tree() instanceof Map<?, ?> fields) {
            checkSpelling(fields.keySet(), optional);
        }
        return object;
    }

    /** As {@link #check(JsonValue)} for a call's body, and it refuses a field that was put in the query instead. */
    public JsonValue check(Call call, JsonValue body) {
        for (String name : optional) {
            if (call.query(name).isPresent() && !body.get(name).isPresent()) {
                throw new MalformedException(Text.quote(name) + " belongs in the body, not in the query");
            }
        }
        return check(body);
    }

    /** Refuses an unknown name that resembles a known one which was not given. */
    static void checkSpelling(Collection<?> given, List<String> known) {
        given.stream()
                .limit(MAX_NAMES)
                .map(String::valueOf)
                .filter(name -> name.length() <= MAX_NAME_LENGTH && !known.contains(name))
                .forEach(name -> {
                    for (String meant : known) {
                        if (!given.contains(meant) && resembles(name, meant)) {
                            throw new MalformedException(
                                    Text.quote(name) + " is unknown: did you mean " + Text.quote(meant) + "?");
                        }
                    }
                });
    }

    /** Another case or separator, a typo, a shortening such as {@code meta}, or another unit such as {@code ttl_seconds}. */
    private static boolean resembles(String name, String known) {
        // Every required field comes here too, so most calls must end at once.
        if (!name.regionMatches(true, 0, known, 0, 1)) {
            return false;
        }
        String typed = name.toLowerCase(Locale.ROOT).replaceAll("(?<=.)[_-]", "");
        String meant = known.replace("_", "");
        return UnknownKeys.distance(typed, meant) <= Math.min(2, meant.length() / 3)
                || (typed.length() >= 3 && meant.startsWith(typed))
                || typed.replaceFirst("(secs?|seconds|millis|milliseconds)$", "ms")
                        .equals(meant);
    }
}
