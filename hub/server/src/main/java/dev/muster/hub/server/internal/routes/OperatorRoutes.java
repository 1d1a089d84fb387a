package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.Check;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.Selector;
import dev.muster.hub.protocol.Unlisting;
import dev.muster.hub.protocol.internal.CheckBody;
import dev.muster.hub.protocol.internal.SelectorBody;
import dev.muster.hub.protocol.internal.Shares;
import dev.muster.hub.protocol.internal.UnlistingBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.access.Permit;
import dev.muster.hub.server.internal.catalog.Author;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.Split;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Response;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.operating.CallerCommands;
import dev.muster.hub.server.internal.operating.Cordons;
import dev.muster.hub.server.internal.operating.Operator;
import dev.muster.hub.server.internal.operating.Splits;
import dev.muster.hub.server.internal.operating.StaticEndpoints;
import dev.muster.hub.server.internal.operating.Target;
import dev.muster.hub.server.internal.registration.WithdrawalCommands;
import java.time.Duration;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;

/** The routes on which operators set rules. They are on the control listener. A field or a parameter that one does not know is an error. */
public final class OperatorRoutes {
    private static final int MAX_REASON_LENGTH = 256;

    private final Cordons cordons;
    private final Splits splits;
    private final StaticEndpoints staticEndpoints;
    private final CallerCommands callers;
    private final InstantSource time;
    private final Duration maxWait;

    public OperatorRoutes(
            Cordons cordons,
            Splits splits,
            StaticEndpoints staticEndpoints,
            CallerCommands callers,
            InstantSource time,
            Duration maxWait) {
        this.cordons = cordons;
        this.splits = splits;
        this.staticEndpoints = staticEndpoints;
        this.callers = callers;
        this.time = time;
        this.maxWait = maxWait;
    }

    public List<Route> onControl() {
        return Stream.of(
                        Route.blocking("POST", Wire.CORDONS, this::cordon),
                        Route.blocking("DELETE", Wire.CORDONS, this::uncordon),
                        Route.blocking("PUT", Wire.SPLIT, this::split),
                        Route.blocking("DELETE", Wire.SPLIT, this::clearSplit),
                        Route.blocking("POST", Wire.STATIC_ENDPOINTS, this::add),
                        Route.blocking("DELETE", Wire.STATIC_ENDPOINTS, this::remove),
                        Route.blocking("POST", Wire.UNLISTINGS, this::waitAgain),
                        Route.blocking("DELETE", Wire.CALLERS, this::forget))
                .map(Route::forOperators)
                .toList();
    }

    private Response cordon(Call call) {
        WithdrawalCommands.Wait wait = waitOf(call);
        JsonValue body = only(call.json(), "service", "id", "where", "for_ms", "force", "by", "reason");
        Selector selector = SelectorBody.read(body);
        Optional<Duration> length = body.get("for_ms")
                .optional(millis -> Duration.ofMillis(millis.longValue(1, Wire.MAX_CORDON.toMillis())));
        boolean force = body.get("force").optional(JsonValue::bool).orElse(false);
        return afterChange(call, cordons.set(operator(call, body, selector.service()), selector, length, force), wait);
    }

    private Reply uncordon(Call call) {
        call.checkQuery(Set.of("where"), "service", "id", "by", "reason");
        Selector selector = SelectorBody.parse(call.query("service"), call.query("id"), call.queries("where"));
        cordons.lift(operator(call, selector.service()), selector);
        return Reply.NO_CONTENT;
    }

    private Response split(Call call) {
        WithdrawalCommands.Wait wait = waitOf(call);
        JsonValue body = only(call.json(), "where", "percent", "by", "reason");
        List<Map.Entry<String, String>> pairs = SelectorBody.readPairs(body);
        if (pairs.isEmpty()) {
            throw new MalformedException("\"where\" must have a pair to match, such as {\"version\": \"2\"}");
        }
        Selector selector = SelectorBody.of(Optional.of(service(call)), Optional.empty(), pairs);
        int basisPoints = Shares.read(body.get("percent"));
        List<Target> switchedOff = splits.set(operator(call, body, selector.service()), selector, basisPoints);
        return basisPoints % Split.ALL == 0
                ? afterChange(call, switchedOff, wait)
                : reply(List.of(), Withdrawal.of(Withdrawal.Outcome.CONFIRMED));
    }

    private Reply clearSplit(Call call) {
        call.checkQuery("by", "reason");
        splits.clear(operator(call, Optional.of(service(call))), service(call));
        return Reply.NO_CONTENT;
    }

    private Reply add(Call call) {
        call.checkQuery();
        JsonValue body = only(call.json(), "host", "port", "id", "weight", "metadata", "check", "by", "reason");
        if (body.get("check").tree() instanceof Map) {
            only(body.get("check"), CheckBody.FIELDS.toArray(String[]::new));
        }
        Endpoint endpoint = DiscoveryJson.readEndpoint(body);
        Check check = body.get("check").optional(CheckBody::read).orElse(null);
        staticEndpoints.add(operator(call, body, Optional.of(service(call))), service(call), endpoint, check);
        return Reply.json(Json.object("id", endpoint.id()));
    }

    private Response remove(Call call) {
        call.checkQuery("id", "by", "reason", "timeout_ms", "remaining_ms");
        WithdrawalCommands.Wait wait = WithdrawalRoutes.waitOf(call, maxWait);
        Target removed =
                staticEndpoints.remove(operator(call, Optional.of(service(call))), service(call), required(call, "id"));
        return afterChange(call, List.of(removed), wait);
    }

    private Response waitAgain(Call call) {
        WithdrawalCommands.Wait wait = waitOf(call);
        Permit permit = call.permit();
        List<Unlisting.Unlisted> endpoints = UnlistingBody.readEndpoints(only(call.json(), "endpoints"));
        endpoints.forEach(endpoint -> permit.checkMayOperate(Optional.of(endpoint.service())));
        List<Target> targets = endpoints.stream()
                .map(each -> new Target(new ServiceKey(call.namespace(), each.service()), each.id()))
                .toList();
        return new Response.Deferred(
                callers.awaitLetGo(call.namespace(), targets, wait).thenApply(result -> reply(targets, result)));
    }

    private Reply forget(Call call) {
        call.checkQuery("name", "by", "reason");
        callers.forget(operator(call, Optional.of(service(call))), service(call), required(call, "name"));
        return Reply.NO_CONTENT;
    }

    /** The change has been made, so a hub that can wait no longer must not answer as if it had done nothing. */
    private Response afterChange(Call call, List<Target> targets, WithdrawalCommands.Wait wait) {
        return new Response.Deferred(CompletableFuture.completedFuture(targets)
                .thenCompose(made -> callers.awaitLetGo(call.namespace(), made, wait))
                .exceptionally(failure -> {
                    if (!(failure.getCause() instanceof HubException trouble)) {
                        throw new CompletionException(failure.getCause());
                    }
                    String reason = "the hub could not wait for the callers: " + Text.describe(trouble);
                    return wait.extension().isPositive()
                            ? Withdrawal.timedOut(List.of(), reason)
                            : Withdrawal.unconfirmed(List.of(), reason);
                })
                .thenApply(result -> reply(targets, result)));
    }

    private static Reply reply(List<Target> targets, Withdrawal result) {
        List<Unlisting.Unlisted> shown = targets.stream()
                .limit(CallerCommands.MAX_TARGETS)
                .<Unlisting.Unlisted>map(
                        target -> new UnlistingBody.Unlisted(target.service().name(), target.id()))
                .toList();
        return Reply.json(new Json.Raw(new UnlistingBody(shown, result).toJson()));
    }

    private WithdrawalCommands.Wait waitOf(Call call) {
        call.checkQuery("timeout_ms", "remaining_ms");
        return WithdrawalRoutes.waitOf(call, maxWait);
    }

    private static String service(Call call) {
        return LookupRoutes.service(call).name();
    }

    private static String required(Call call, String parameter) {
        return call.query(parameter)
                .orElseThrow(() -> new MalformedException("the parameter " + parameter + " is missing"));
    }

    private static JsonValue only(JsonValue object, String... known) {
        for (String field : object.map(value -> value).keySet()) {
            if (!List.of(known).contains(field)) {
                throw new MalformedException(
                        "the field " + Text.quote(field) + " is unknown; here the fields are " + List.of(known));
            }
        }
        return object;
    }

    private Operator operator(Call call, Optional<String> service) {
        return operator(
                call,
                JsonValue.of(Json.object(
                        "by",
                        call.query("by").orElse(null),
                        "reason",
                        call.query("reason").orElse(null))),
                service);
    }

    /** An operator gives any name, so the hub adds what it has seen for itself. */
    private Operator operator(Call call, JsonValue fields, Optional<String> service) {
        Permit permit = call.permit();
        permit.checkMayOperate(service);
        String name = text(fields, "by", 64).orElse("someone") + " at " + call.remoteHost()
                + (permit.holder() == null ? "" : " with " + permit.holder());
        return new Operator(
                call.namespace(),
                new Author(
                        name,
                        text(fields, "reason", MAX_REASON_LENGTH).orElse(null),
                        time.instant().truncatedTo(ChronoUnit.MILLIS)));
    }

    private static Optional<String> text(JsonValue fields, String name, int maxLength) {
        Optional<String> text =
                fields.get(name).optional(JsonValue::string).map(String::strip).filter(given -> !given.isEmpty());
        if (text.filter(given -> given.codePointCount(0, given.length()) > maxLength || !Text.isPrintable(given))
                .isPresent()) {
            throw new MalformedException("\"" + name + "\" must be one line of up to " + maxLength + " characters");
        }
        return text;
    }
}
