package dev.muster.frontends.eureka.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.hub.server.internal.catalog.CheckFailure;
import dev.muster.hub.server.internal.catalog.Cordon;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.Origin;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.frontend.Mapping;
import dev.muster.hub.server.internal.registration.ForeignRegistration;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An instance in Eureka's terms. It holds only the fields that every client knows, since one that a client does not know fails
 * its whole fetch. Out of service is not stored here: that is a cordon.
 *
 * @param override UNKNOWN if there is none
 * @param texts those of {@link #TEXTS} that it has
 */
record Instance(
        String id,
        String app,
        String hostName,
        String ipAddr,
        Status status,
        Status override,
        Port port,
        Port securePort,
        DataCenter dataCenter,
        Lease lease,
        Map<String, String> metadata,
        Map<String, String> texts,
        long lastDirty) {
    static final String VIP = "vipAddress";
    static final String SECURE_VIP = "secureVipAddress";

    private static final List<String> TEXTS = List.of(
            VIP,
            SECURE_VIP,
            "homePageUrl",
            "statusPageUrl",
            "healthCheckUrl",
            "secureHealthCheckUrl",
            "appGroupName",
            "asgName");
    private static final int MAX_PORT = 65_535;
    private static final Function<Origin, Instance> STORED = Instance::readStored;

    record Port(int number, boolean enabled) {
        static Port read(JsonValue json, int usual, boolean usuallyEnabled) {
            return json.tree() instanceof Map
                    ? new Port(
                            (int) Instance.number(json.get("$"), MAX_PORT, usual),
                            text(json.get("@enabled"))
                                    .map(Boolean::parseBoolean)
                                    .orElse(usuallyEnabled))
                    : new Port((int) Instance.number(json, MAX_PORT, usual), usuallyEnabled);
        }

        Map<String, @Nullable Object> tree() {
            return Json.object("$", number, "@enabled", String.valueOf(enabled));
        }
    }

    /** Clients load the class that this names, so it is never the registrant's own text. */
    record DataCenter(boolean isAmazon, Map<String, String> metadata) {
        static final DataCenter OWN = new DataCenter(false, Map.of());

        static DataCenter read(JsonValue json) {
            if (!(json.tree() instanceof Map)) {
                throw new MalformedException("Missing dataCenterInfo");
            }
            return required(json.get("name"), "dataCenterInfo Name").equalsIgnoreCase("Amazon")
                    ? new DataCenter(true, pairs(json.get("metadata")))
                    : OWN;
        }

        Map<String, @Nullable Object> tree(Format format) {
            return isAmazon
                    ? Json.object(
                            "@class",
                            "com.netflix.appinfo.AmazonInfo",
                            "name",
                            "Amazon",
                            "metadata",
                            format.writable(metadata))
                    : Json.object("@class", "com.netflix.appinfo.InstanceInfo$DefaultDataCenterInfo", "name", "MyOwn");
        }
    }

    record Lease(long renewalSeconds, long durationSeconds) {
        static final Lease USUAL = new Lease(30, 90);

        static Lease read(JsonValue json) {
            return json.tree() instanceof Map
                    ? new Lease(
                            seconds(json.get("renewalIntervalInSecs"), USUAL.renewalSeconds),
                            seconds(json.get("durationInSecs"), USUAL.durationSeconds))
                    : USUAL;
        }

        private static long seconds(JsonValue json, long usual) {
            long given = number(json, Integer.MAX_VALUE, 0);
            return given == 0 ? usual : given;
        }
    }

    /** Reads a registration, from either format, or what {@link #tree} wrote. */
    static Instance read(JsonValue json) {
        String hostName = required(json.get("hostName"), "hostname");
        DataCenter dataCenter = DataCenter.read(json.get("dataCenterInfo"));
        Map<String, String> texts = new LinkedHashMap<>();
        TEXTS.forEach(key -> text(json.get(key)).ifPresent(value -> texts.put(key, value)));
        return new Instance(
                Rules.checkId(
                        text(json.get("instanceId")).orElse(dataCenter.metadata.getOrDefault("instance-id", hostName))),
                Rules.checkService(required(json.get("app"), "appName")).toUpperCase(Locale.ROOT),
                hostName,
                required(json.get("ipAddr"), "ip address"),
                text(json.get("status"))
                        .map(name -> Status.find(name).orElse(Status.UNKNOWN))
                        .orElse(Status.UP),
                text(json.get("overriddenStatus"))
                        .or(() -> text(json.get("overriddenstatus")))
                        .flatMap(Status::find)
                        .orElse(Status.UNKNOWN),
                Port.read(json.get("port"), 7001, true),
                Port.read(json.get("securePort"), 7002, false),
                dataCenter,
                Lease.read(json.get("leaseInfo")),
                pairs(json.get("metadata")),
                texts,
                number(json.get("lastDirtyTimestamp"), Long.MAX_VALUE, 0));
    }

    /** Clients send numbers and truth values as text, and the other way round. */
    private static Optional<String> text(JsonValue json) {
        return json.optional(given -> given.tree() instanceof Map || given.tree() instanceof List
                        ? given.string()
                        : String.valueOf(given.tree()))
                .map(String::strip)
                .filter(given -> !given.isEmpty());
    }

    private static String required(JsonValue json, String what) {
        return text(json).orElseThrow(() -> new MalformedException("Missing " + what));
    }

    private static long number(JsonValue json, long max, long otherwise) {
        String given = text(json).orElse(String.valueOf(otherwise));
        if (!given.matches("[0-9]{1,18}") || Long.parseLong(given) > max) {
            throw json.mustBe("a whole number from 0 to " + max);
        }
        return Long.parseLong(given);
    }

    private static Map<String, String> pairs(JsonValue json) {
        Map<String, String> pairs = new TreeMap<>();
        if (json.tree() instanceof Map) {
            json.map(value -> value).forEach((key, value) -> {
                if (!key.startsWith("@") && value.tree() != null) {
                    pairs.put(key, value.tree() instanceof String text ? text : value.toJson());
                }
            });
        }
        return pairs;
    }

    static Instance of(ForeignRegistration registration) {
        return registration.origin().encoded(STORED);
    }

    private static Optional<Instance> own(Member member) {
        return member.origin()
                .filter(origin -> origin.protocol().equals(EurekaProvider.PROTOCOL))
                .map(origin -> origin.encoded(STORED));
    }

    /** The status that callers see; empty if they are not shown the member at all. */
    static Optional<Status> statusOf(Member member) {
        return Mapping.isCallable(member)
                ? Optional.of(Status.UP)
                : own(member)
                        .map(own -> own.status != Status.UP
                                        || (member.isListed()
                                                && member.endpoint().weight() > 0)
                                ? own.status
                                : Status.OUT_OF_SERVICE);
    }

    /** A member of any protocol as callers see it. Each has a weight, so that all in one list are on the same scale. */
    static Instance shown(ServiceKey service, Member member) {
        Instance stored = own(member).orElseGet(() -> ofOther(service, member));
        boolean isCordoned = member.exclusion().filter(Cordon.class::isInstance).isPresent();
        return stored.with(
                        statusOf(member).orElse(Status.DOWN),
                        isCordoned ? Status.OUT_OF_SERVICE : stored.override,
                        stored.lastDirty)
                .withMetadata(Map.of("weight", String.valueOf(member.endpoint().weight())));
    }

    private static Instance ofOther(ServiceKey service, Member member) {
        Endpoint endpoint = member.endpoint();
        boolean secure = Boolean.parseBoolean(endpoint.metadata().get("secure"));
        return new Instance(
                endpoint.id(),
                service.name().toUpperCase(Locale.ROOT),
                endpoint.host(),
                Mapping.ipOf(member)
                        .map(ip -> Hosts.canonical(ip.getHostAddress()))
                        .orElse(endpoint.host()),
                Status.UP,
                Status.UNKNOWN,
                new Port(endpoint.port(), !secure),
                new Port(secure ? endpoint.port() : 443, secure),
                DataCenter.OWN,
                Lease.USUAL,
                Mapping.publicMetadata(endpoint),
                new TreeMap<>(Map.of(VIP, service.name(), SECURE_VIP, service.name())),
                0);
    }

    Instance with(Status next, Status nextOverride, long dirty) {
        return new Instance(
                id,
                app,
                hostName,
                ipAddr,
                next,
                nextOverride,
                port,
                securePort,
                dataCenter,
                lease,
                metadata,
                texts,
                dirty);
    }

    Instance withMetadata(Map<String, String> more) {
        Map<String, String> merged = new TreeMap<>(metadata);
        merged.putAll(more);
        return new Instance(
                id,
                app,
                hostName,
                ipAddr,
                status,
                override,
                port,
                securePort,
                dataCenter,
                lease,
                merged,
                texts,
                lastDirty);
    }

    static String keyOf(String app, String id) {
        return app.toLowerCase(Locale.ROOT) + "/" + id;
    }

    ForeignRegistration in(ServiceKey service) {
        Map<String, String> pairs = new HashMap<>(metadata);
        Optional.ofNullable(dataCenter.metadata.get("availability-zone"))
                .ifPresent(zone -> pairs.putIfAbsent("zone", zone));
        if (securePort.enabled) {
            pairs.put("secure", "true");
        }
        int weight = Optional.ofNullable(pairs.remove("weight"))
                .filter(given -> given.matches("[0-9]{1,9}"))
                .map(given -> Math.min(Integer.parseInt(given), MAX_PORT))
                .orElse(Endpoint.DEFAULT_WEIGHT);
        Endpoint endpoint = Mapping.at(hostName, securePort.enabled ? securePort.number : port.number)
                .withId(id)
                .withWeight(weight);
        Origin origin = new Origin(
                EurekaProvider.PROTOCOL,
                keyOf(app, id),
                status == Status.UP ? null : new CheckFailure("its status is " + status),
                Hosts.literal(ipAddr).isPresent() && !Hosts.isWildcard(ipAddr) ? ipAddr : null,
                Json.text(tree(Format.JSON, "ADDED")));
        return new ForeignRegistration(
                service, Mapping.withWhatFits(endpoint, pairs), Duration.ofSeconds(lease.durationSeconds), origin);
    }

    /** In JSON, this is also the stored format. */
    Map<String, @Nullable Object> tree(Format format, String action) {
        Map<String, @Nullable Object> tree = Json.object(
                "instanceId",
                id,
                "hostName",
                hostName,
                "app",
                app,
                "ipAddr",
                ipAddr,
                "status",
                status.name(),
                format == Format.XML ? "overriddenstatus" : "overriddenStatus",
                override.name(),
                "port",
                port.tree(),
                "securePort",
                securePort.tree(),
                "countryId",
                1,
                "dataCenterInfo",
                dataCenter.tree(format),
                "leaseInfo",
                Json.object("renewalIntervalInSecs", lease.renewalSeconds, "durationInSecs", lease.durationSeconds),
                "metadata",
                format.writable(metadata));
        tree.putAll(texts);
        tree.putAll(Json.object(
                "isCoordinatingDiscoveryServer",
                "false",
                "lastUpdatedTimestamp",
                String.valueOf(lastDirty),
                "lastDirtyTimestamp",
                String.valueOf(lastDirty),
                "actionType",
                action));
        return tree;
    }

    private static Instance readStored(Origin origin) {
        return read(Json.parse(origin.details()));
    }
}
