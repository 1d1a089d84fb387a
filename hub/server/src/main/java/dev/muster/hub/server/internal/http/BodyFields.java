package dev.muster.hub.server.internal.http;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.JsonValue;
import dev.muster.discovery.internal.Text;
import dev.muster.hub.server.internal.config.Keys;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The fields of each object that a request may hold. The protocol ignores fields that the hub has never heard of, so that a later
 * client can add some. But the sender of a field that is misspelt, or that belongs to another route, expects it to take effect, so
 * those are refused.
 */
public enum BodyFields {
    NONE(""),
    ENDPOINT("host port id weight metadata ttl_ms extensions if_absent attempt_key attempt"),
    /** Names an endpoint, which may be given whole as the hub listed it. */
    ENDED_ENDPOINT("host port id weight metadata"),
    REGISTRATION("peer extensions listings attempt_key attempt"),
    PEER("instance_id worker_address"),
    LISTING("weight metadata"),
    SESSION("seq follow since unfollow released untracked in_use leaving");

    /** These only repeat what a request says elsewhere, so they ask for nothing. */
    private static final Set<String> HARMLESS = Set.of("seq", "instance_id");

    private static final Set<String> TAKEN_SOMEWHERE = Stream.concat(
                    Arrays.stream(values()).flatMap(body -> body.names().stream()),
                    Stream.of("services", "timeout_ms", "remaining_ms"))
            .filter(name -> !HARMLESS.contains(name))
            .collect(Collectors.toUnmodifiableSet());

    private static final int MAX_TYPO_LENGTH = 32;

    @SuppressWarnings("ImmutableEnumChecker") // The list is unmodifiable.
    private final List<String> names;

    BodyFields(String names) {
        this.names = names.isEmpty() ? List.of() : List.of(names.split(" ", -1));
    }

    private List<String> names() {
        return names;
    }

    /** Returns the object, or throws {@link MalformedException} for a field that its sender would take to be applied. */
    public JsonValue check(JsonValue object) {
        object.map(value -> value).forEach((name, value) -> {
            if (!names.contains(name) && value.tree() != null) {
                checkUnknown(object, name);
            }
        });
        return object;
    }

    private void checkUnknown(JsonValue object, String name) {
        if (TAKEN_SOMEWHERE.contains(name)) {
            throw new MalformedException("the field " + Text.quote(name) + " would have no effect here"
                    + (names.isEmpty() ? ": this route takes no body" : ", where the fields are " + names));
        }
        for (String known : names) {
            if (!object.get(known).isPresent() && resembles(name, known)) {
                throw new MalformedException(
                        "unknown field " + Text.quote(name) + ": did you mean " + Text.quote(known) + "?");
            }
        }
    }

    /** Another case or separator, a typo, a shortening such as {@code meta}, or another unit such as {@code ttl_seconds}. */
    private static boolean resembles(String name, String known) {
        if (name.length() > MAX_TYPO_LENGTH) {
            return false;
        }
        String typed = name.toLowerCase(Locale.ROOT).replace("_", "").replace("-", "");
        String meant = known.replace("_", "");
        return Keys.distance(typed, meant) <= meant.length() / 3
                || (typed.length() >= 3 && meant.startsWith(typed))
                || (known.endsWith("_ms") && typed.startsWith(known.substring(0, known.length() - "_ms".length())));
    }
}
