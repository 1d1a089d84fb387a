package dev.muster.tests.fuzz;

import static dev.muster.tests.fuzz.Samples.ID;
import static dev.muster.tests.fuzz.Target.fixture;

import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Attempt;
import dev.muster.hub.protocol.internal.EndpointBody;
import dev.muster.hub.protocol.internal.ErrorBody;
import dev.muster.hub.protocol.internal.HubInfoBody;
import dev.muster.hub.protocol.internal.HubStatusBody;
import dev.muster.hub.protocol.internal.MembershipBody;
import dev.muster.hub.protocol.internal.PeerBody;
import dev.muster.hub.protocol.internal.RegisteredBody;
import dev.muster.hub.protocol.internal.SessionBody;
import dev.muster.hub.protocol.internal.WithdrawalBody;
import dev.muster.hub.server.internal.config.ConfigFile;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.node.InstanceId;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The hub's config, and the bodies of its protocol. */
final class HubTargets {
    private static final Duration TTL = Duration.ofSeconds(10);
    private static final Attempt ATTEMPT = new Attempt(ID, 2);
    private static final InstanceId INSTANCE = InstanceId.of(ID);

    private HubTargets() {}

    static List<Target<?>> all() {
        return List.of(
                Target.ofBytes("hub/config", ConfigFile::read)
                        .obeying(
                                (input, settings) -> settings.bundles().values().forEach(Json::parse))
                        .fromText(
                                fixture("hub/server", "config-v1.yaml"),
                                fixture("hub/server", "config-v1-secured.yaml"),
                                "bundles: {a: &x [1.5, 0x1f, !!str 2, ~], b: {<<: {c: *x}}}",
                                "// A hub.\n{\"server\": {\"" + Setting.TTL.key() + "\": \"2\"},}"),
                Target.ofJson("hub/register", PeerBody::read, PeerBody::tree)
                        .from(new PeerBody(
                                Samples.PEER,
                                Map.of("quota", "{\"slots\":[4,0.5e3]}"),
                                Map.of("web", MembershipBody.of(Samples.ENDPOINT)),
                                ATTEMPT)),
                Target.ofJson("hub/endpoint", EndpointBody::read, EndpointBody::tree)
                        // The client sends no extensions with an endpoint, so none is written.
                        .comparedBy(body -> new EndpointBody(
                                body.endpoint(), body.ttl(), Map.of(), body.attempt(), body.ifAbsent()))
                        .from(new EndpointBody(Samples.ENDPOINT, TTL, Map.of(), ATTEMPT, true)),
                Target.ofJson("hub/registered", RegisteredBody::read, RegisteredBody::tree)
                        .from(new RegisteredBody(
                                INSTANCE, ID, ID, ID, Optional.of(INSTANCE), Map.of("web", "cordoned"))),
                Target.ofJson("hub/session", SessionBody::read, SessionBody::tree)
                        .from(new SessionBody(
                                1,
                                List.of("web"),
                                Map.of("web", 5L),
                                List.of("db"),
                                List.of(2L),
                                List.of(3L),
                                List.of(4L),
                                true)),
                Target.ofJson("hub/withdrawal", WithdrawalBody::read, WithdrawalBody::tree)
                        .from(Withdrawal.timedOut(List.of("caller"))),
                Target.ofJson("hub/error", ErrorBody::read, ErrorBody::tree)
                        .comparedBy(
                                error -> List.of(error.code(), error.getMessage(), error.reason(), error.isNotReady()))
                        .from(new HubException(ErrorCode.UNAUTHORIZED, "no").withReason("token"))
                        .from(HubException.notReady("wait")),
                Target.ofJson("hub/info", HubInfoBody::read, HubInfoBody::tree).from(info()),
                Target.ofJson("hub/status", HubStatusBody::read, status -> new Json.Raw(status.toJson()))
                        .from(status()));
    }

    private static HubInfoBody info() {
        var extension = new HubInfoBody.Extension("quota", List.of("a"), List.of("b"), Optional.of("{\"max\":1}"));
        return new HubInfoBody(ID, Optional.of(INSTANCE), 8337, List.of(extension), List.of("watch"), TTL);
    }

    private static HubStatusBody status() {
        var leaving = new HubStatusBody.Leaving("web", "a", TTL, Optional.of(TTL), 1, List.of("caller"));
        var change = new HubStatusBody.Change(Instant.ofEpochMilli(5), "web", "a", "[::1]:1", true, "registered");
        return new HubStatusBody(
                ID,
                true,
                TTL,
                "memory",
                "live",
                "hub",
                1,
                2,
                3,
                4,
                5,
                Map.of("web", 3),
                List.of(leaving),
                List.of(change));
    }
}
