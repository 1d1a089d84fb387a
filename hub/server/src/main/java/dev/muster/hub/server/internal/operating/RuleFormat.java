package dev.muster.hub.server.internal.operating;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.internal.CheckBody;
import dev.muster.hub.protocol.internal.RulesBody;
import dev.muster.hub.protocol.internal.SelectorBody;
import dev.muster.hub.protocol.internal.Shares;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.catalog.Author;
import dev.muster.hub.server.internal.catalog.CheckFailure;
import dev.muster.hub.server.internal.catalog.Cordon;
import dev.muster.hub.server.internal.catalog.Rule;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.Split;
import dev.muster.hub.server.internal.catalog.StaticEndpoint;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A rule as a store keeps it: a key, and a JSON object whose {@code format} is 1. An unknown field is ignored.
 *
 * <pre>
 * cordons/NAMESPACE            {cordons: [{service, id, where, by, reason, since_ms, until_ms}]}
 * split/NAMESPACE/SERVICE      {service, where, percent, by, reason, since_ms}
 * static/NAMESPACE/SERVICE/ID  {endpoint, check, failure, by, reason, since_ms}
 * </pre>
 */
public final class RuleFormat {
    private static final Logger LOG = LoggerFactory.getLogger(RuleFormat.class);
    private static final int FORMAT = 1;

    private RuleFormat() {}

    static String key(Rule rule) {
        return switch (rule) {
            case Rule.Cordons cordons -> "cordons/" + cordons.namespace();
            case Rule.OfSplit split -> "split/" + path(split.service());
            case Rule.OfStatic added -> "static/" + path(added.service()) + "/" + added.id();
        };
    }

    private static String path(ServiceKey service) {
        return service.namespace() + "/" + service.name();
    }

    /** Null for a rule that says nothing. */
    static @Nullable String write(Rule rule) {
        Map<String, @Nullable Object> tree = switch (rule) {
            case Rule.Cordons(String namespace, List<Cordon> all) ->
                all.isEmpty()
                        ? null
                        : Json.object(
                                "cordons", all.stream().map(RuleFormat::tree).toList());
            case Rule.OfSplit(ServiceKey service, Split split) -> split == null ? null : tree(split);
            case Rule.OfStatic(ServiceKey service, String id, StaticEndpoint added) ->
                added == null ? null : tree(added);
        };
        if (tree == null) {
            return null;
        }
        tree.put("format", FORMAT);
        return Json.text(tree);
    }

    public static Map<String, @Nullable Object> tree(Cordon cordon) {
        Map<String, @Nullable Object> tree = with(cordon.author(), SelectorBody.tree(cordon.selector()));
        tree.put("until_ms", cordon.until() == null ? null : cordon.until().toEpochMilli());
        return tree;
    }

    public static Map<String, @Nullable Object> tree(Split split) {
        Map<String, @Nullable Object> tree = with(split.author(), SelectorBody.tree(split.selector()));
        tree.put("percent", Shares.toPercent(split.basisPoints()));
        return tree;
    }

    private static Map<String, @Nullable Object> tree(StaticEndpoint added) {
        return with(
                added.author(),
                Json.object(
                        "endpoint", DiscoveryJson.tree(added.endpoint()),
                        "check", added.check() == null ? null : CheckBody.tree(added.check()),
                        "failure",
                                added.failure() == null ? null : added.failure().reason()));
    }

    private static Map<String, @Nullable Object> with(Author author, Map<String, @Nullable Object> tree) {
        tree.putAll(Json.object(
                "by",
                author.name(),
                "reason",
                author.reason(),
                "since_ms",
                author.time().toEpochMilli()));
        return tree;
    }

    /** A rule that this release cannot read is logged, and counts as absent. Empty if even its key is unknown. */
    public static Optional<Rule> readIfKnown(String key, @Nullable String value) {
        try {
            return Optional.of(read(key, value));
        } catch (MalformedException e) {
            if (value == null) {
                return Optional.empty();
            }
            LOG.warn(
                    "The rule {} is unreadable, so it counts as absent and is left in the store: {}",
                    Text.quote(key),
                    Text.describe(e));
            return readIfKnown(key, null);
        }
    }

    /** Throws {@link MalformedException} unless this release can read it. */
    public static Rule read(String key, @Nullable String value) {
        String[] parts = key.split("/", 4);
        Optional<JsonValue> json = Optional.ofNullable(value).map(Json::parse).map(RuleFormat::checkFormat);
        if (parts[0].equals("cordons") && parts.length == 2) {
            return new Rule.Cordons(
                    parts[1],
                    json.map(all -> all.get("cordons").list(RuleFormat::readCordon))
                            .orElse(List.of()));
        }
        if (parts[0].equals("split") && parts.length == 3) {
            return new Rule.OfSplit(
                    service(parts), json.map(RuleFormat::readSplit).orElse(null));
        }
        if (parts[0].equals("static") && parts.length == 4) {
            return new Rule.OfStatic(
                    service(parts),
                    parts[3],
                    json.map(added -> readStatic(added, parts[3])).orElse(null));
        }
        throw new MalformedException("it is of a kind that only a later release knows");
    }

    private static ServiceKey service(String[] parts) {
        return new ServiceKey(Wire.checkNamespace(parts[1]), Rules.checkService(parts[2]));
    }

    private static JsonValue checkFormat(JsonValue json) {
        if (json.get("format").longValue() != FORMAT) {
            throw json.get("format").mustBe(FORMAT + ", the only one that this release reads");
        }
        return json;
    }

    private static Cordon readCordon(JsonValue json) {
        return new Cordon(
                SelectorBody.read(json),
                readAuthor(json),
                json.get("until_ms").optional(RulesBody::instant).orElse(null));
    }

    private static Split readSplit(JsonValue json) {
        return new Split(SelectorBody.read(json), Shares.read(json.get("percent")), readAuthor(json));
    }

    private static StaticEndpoint readStatic(JsonValue json, String id) {
        return new StaticEndpoint(
                DiscoveryJson.readEndpoint(json.get("endpoint")).withId(id),
                json.get("check").optional(CheckBody::read).orElse(null),
                json.get("failure")
                        .optional(reason -> new CheckFailure(reason.string()))
                        .orElse(null),
                readAuthor(json));
    }

    private static Author readAuthor(JsonValue json) {
        return new Author(
                json.get("by").string(),
                json.get("reason").optional(JsonValue::string).orElse(null),
                RulesBody.instant(json.get("since_ms")));
    }
}
