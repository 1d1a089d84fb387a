package dev.muster.frontends.consul.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.registry.Rules;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One of a service's checks, and its state. It has either a TTL or a probe.
 *
 * @param reapAfter how long it may be critical before its service is removed
 */
record ServiceCheck(
        String id,
        String name,
        String notes,
        @Nullable Duration ttl,
        @Nullable Probe probe,
        @Nullable Duration reapAfter,
        Status status,
        String output) {
    private static final int MAX_OUTPUT_CHARS = 512;
    private static final Duration LONGEST = Duration.ofDays(365);

    /** @param target an HTTP URL, or for TCP {@code HOST:PORT} */
    record Probe(
            boolean isHttp,
            String target,
            Duration interval,
            Duration timeout,
            boolean insecure,
            int failures,
            int successes) {}

    /** Empty if the fields define nothing to check, as clients send for a service with no check. */
    static Optional<ServiceCheck> read(Fields fields, String defaultId, String defaultName) {
        fields.refuse("the hub runs no programs", "Args", "ScriptArgs", "Script", "DockerContainerID", "OSService");
        fields.refuse(
                "the hub has TTL, HTTP and TCP checks",
                "GRPC",
                "H2PING",
                "UDP",
                "AliasService",
                "AliasNode",
                "TCPUseTLS");
        fields.refuse("the hub's checks are a plain GET, and it stores no secrets", "Header", "Body");
        if (fields.text("Method")
                .filter(method -> !method.equalsIgnoreCase("GET"))
                .isPresent()) {
            throw new MalformedException("a check's Method must be GET");
        }
        Duration ttl = fields.duration("TTL")
                .map(given -> within(given, Duration.ofMillis(100), LONGEST))
                .orElse(null);
        Probe probe = probeOf(fields);
        if (ttl != null && probe != null) {
            throw new MalformedException("a check has either a TTL, or HTTP or TCP with an Interval");
        }
        if (ttl == null && probe == null) {
            return Optional.empty();
        }
        return Optional.of(new ServiceCheck(
                        Rules.checkId(fields.text("CheckID").orElse(defaultId)),
                        fields.text("Name").orElse(defaultName),
                        fields.text("Notes").orElse(""),
                        ttl,
                        probe,
                        fields.duration("DeregisterCriticalServiceAfter")
                                .map(given -> within(given, Duration.ofMinutes(1), LONGEST))
                                .orElse(null),
                        Status.CRITICAL,
                        "")
                .with(
                        fields.text("Status").map(Status::parse).orElse(Status.CRITICAL),
                        fields.text("Output").orElse("")));
    }

    private static @Nullable Probe probeOf(Fields fields) {
        return fields.text("HTTP")
                .or(() -> fields.text("TCP"))
                .map(target -> new Probe(
                        fields.get("HTTP").isPresent(),
                        target,
                        within(
                                fields.duration("Interval")
                                        .orElseThrow(
                                                () -> new MalformedException("an HTTP or TCP check needs an Interval")),
                                Duration.ofSeconds(1),
                                Duration.ofHours(1)),
                        within(
                                fields.duration("Timeout").orElse(Duration.ofSeconds(10)),
                                Duration.ofMillis(10),
                                Duration.ofSeconds(30)),
                        fields.get("TLSSkipVerify").map(JsonValue::bool).orElse(false),
                        fields.number("FailuresBeforeCritical", 1, 100, 1),
                        fields.number("SuccessBeforePassing", 1, 100, 1)))
                .orElse(null);
    }

    private static Duration within(Duration given, Duration min, Duration max) {
        return Deadline.longer(min, Deadline.shorter(given, max));
    }

    ServiceCheck with(Status next, String said) {
        return new ServiceCheck(
                id,
                name,
                notes,
                ttl,
                probe,
                reapAfter,
                next,
                said.substring(0, Math.min(said.length(), MAX_OUTPUT_CHARS)));
    }

    String type() {
        return probe == null ? "ttl" : probe.isHttp ? "http" : "tcp";
    }

    /** What {@link #read} takes. This is a stored format. */
    Map<String, @Nullable Object> tree() {
        Map<String, @Nullable Object> tree = Json.object(
                "CheckID",
                id,
                "Name",
                name,
                "Notes",
                notes,
                "TTL",
                text(ttl),
                "DeregisterCriticalServiceAfter",
                text(reapAfter),
                "Status",
                status.toString(),
                "Output",
                output);
        if (probe != null) {
            tree.putAll(Json.object(
                    probe.isHttp ? "HTTP" : "TCP",
                    probe.target,
                    "Interval",
                    text(probe.interval),
                    "Timeout",
                    text(probe.timeout),
                    "TLSSkipVerify",
                    probe.insecure,
                    "FailuresBeforeCritical",
                    probe.failures,
                    "SuccessBeforePassing",
                    probe.successes));
        }
        return tree;
    }

    private static @Nullable String text(@Nullable Duration duration) {
        return duration == null ? null : duration.toMillis() + "ms";
    }
}
