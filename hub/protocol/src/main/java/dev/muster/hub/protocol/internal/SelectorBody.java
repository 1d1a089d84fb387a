package dev.muster.hub.protocol.internal;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.Selector;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** A selector as the fields {@code service}, {@code id} and {@code where}, or as a query's or a command's words. */
public final class SelectorBody {
    private SelectorBody() {}

    public static Map<String, @Nullable Object> tree(Selector selector) {
        return Json.object(
                "service",
                selector.service().orElse(null),
                "id",
                selector.id().orElse(null),
                "where",
                selector.pairs());
    }

    public static Selector read(JsonValue json) {
        return of(
                json.get("service").optional(JsonValue::string),
                json.get("id").optional(JsonValue::string),
                readPairs(json));
    }

    public static List<Map.Entry<String, String>> readPairs(JsonValue json) {
        return List.copyOf(json.get("where")
                .optional(where -> where.map(JsonValue::string))
                .orElse(Map.of())
                .entrySet());
    }

    /** Each pair is {@code KEY=VALUE}. */
    public static Selector parse(Optional<String> service, Optional<String> id, List<String> pairs) {
        return of(service, id, pairs.stream().map(SelectorBody::pair).toList());
    }

    public static Map.Entry<String, String> pair(String text) {
        int equals = text.indexOf('=');
        if (equals < 1) {
            throw new MalformedException("the selector " + Text.quote(text) + " must be KEY=VALUE");
        }
        return Map.entry(text.substring(0, equals), text.substring(equals + 1));
    }

    public static Selector of(Optional<String> service, Optional<String> id, List<Map.Entry<String, String>> pairs) {
        Selector selector = service.isPresent() && id.isPresent() ? Selector.endpoint(service.get(), id.get()) : null;
        if (selector == null && (id.isPresent() || pairs.isEmpty())) {
            throw new MalformedException("a selector needs a service and an endpoint's id, or a KEY=VALUE to match");
        }
        for (Map.Entry<String, String> pair : pairs) {
            selector = selector == null
                    ? Selector.where(pair.getKey(), pair.getValue())
                    : selector.and(pair.getKey(), pair.getValue());
        }
        return service.map(requireNonNull(selector)::in).orElse(selector);
    }

    /** The parameters that {@link #parse} reads. */
    public static String query(Selector selector) {
        StringJoiner query = new StringJoiner("&");
        selector.service().ifPresent(service -> query.add("service=" + service));
        selector.id().ifPresent(id -> query.add("id=" + Text.percentEncode(id)));
        selector.pairs().forEach((key, value) -> query.add("where=" + Text.percentEncode(key + "=" + value)));
        return query.toString();
    }
}
