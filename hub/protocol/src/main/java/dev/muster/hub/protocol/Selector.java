package dev.muster.hub.protocol;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Names the endpoints that a rule is about: one by its id, or all that have some metadata. Immutable. */
public final class Selector {
    private static final int MAX_PAIRS = 8;
    private static final int MAX_PAIR_LENGTH = 256;

    private final @Nullable String service;
    private final @Nullable String id;
    private final SortedMap<String, String> pairs;

    private Selector(@Nullable String service, @Nullable String id, SortedMap<String, String> pairs) {
        this.service = service;
        this.id = id;
        this.pairs = Collections.unmodifiableSortedMap(pairs);
    }

    /** The endpoint of a service that has this id. */
    public static Selector endpoint(String service, String id) {
        return new Selector(Rules.checkService(service), Rules.checkId(id), new TreeMap<>());
    }

    /** The endpoints of every service whose metadata has exactly this pair. */
    public static Selector where(String key, String value) {
        return new Selector(null, null, new TreeMap<>()).and(key, value);
    }

    /** Only those that also have this pair. A selector has up to 8. */
    public Selector and(String key, String value) {
        String pair = Text.quote(key + "=" + value);
        if (id != null) {
            throw new MalformedException("a selector has an id or pairs such as " + pair + ", but not both");
        }
        if (key.isEmpty() || key.length() + value.length() > MAX_PAIR_LENGTH || !Text.isPrintable(key + value)) {
            throw new MalformedException(
                    "the selector " + pair + " must be KEY=VALUE, in up to 256 printable characters");
        }
        if (pairs.containsKey(key) || pairs.size() == MAX_PAIRS) {
            throw new MalformedException(
                    "the selector cannot also have " + pair + ": it takes up to 8 keys, once each");
        }
        SortedMap<String, String> more = new TreeMap<>(pairs);
        more.put(key, value);
        return new Selector(service, null, more);
    }

    /** Only those of this service. */
    public Selector in(String service) {
        return new Selector(Rules.checkService(service), id, pairs);
    }

    /** Empty for every service. */
    public Optional<String> service() {
        return Optional.ofNullable(service);
    }

    public Optional<String> id() {
        return Optional.ofNullable(id);
    }

    /** Sorted by key, and empty if there is an id. */
    public Map<String, String> pairs() {
        return pairs;
    }

    /** Whether it is about this service, alone or among all. */
    public boolean covers(String service) {
        return this.service == null || this.service.equals(service);
    }

    /** Whether an endpoint of a service that it {@linkplain #covers covers} is one of those meant. */
    public boolean matches(Endpoint endpoint) {
        return id != null
                ? id.equals(endpoint.id())
                : endpoint.metadata().entrySet().containsAll(pairs.entrySet());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Selector that
                && Objects.equals(service, that.service)
                && Objects.equals(id, that.id)
                && pairs.equals(that.pairs);
    }

    @Override
    public int hashCode() {
        return Objects.hash(service, id, pairs);
    }

    /** Such as {@code web 10.0.0.1:80}, or {@code every service where zone=a}. */
    @Override
    public String toString() {
        return requireNonNullElse(service, "every service")
                + (id != null
                        ? " " + id
                        : pairs.entrySet().stream()
                                .map(String::valueOf)
                                .collect(Collectors.joining(" and ", " where ", "")));
    }
}
