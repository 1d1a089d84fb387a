package dev.muster.frontends.eureka.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.frontend.ForeignProviders;
import dev.muster.hub.server.internal.frontend.FrontendHub;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Response;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.registration.ForeignRegistration;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The routes by which a provider registers, renews, changes its status and leaves. */
final class InstanceRoutes {
    private static final String INSTANCE = "/eureka/apps/{app}/{id}";
    private static final Pattern SPRING = Pattern.compile("Apache-HttpClient|ReactorNetty|Java-http-client");

    private final FrontendHub hub;
    private final ForeignProviders providers;

    InstanceRoutes(FrontendHub hub) {
        this.hub = hub;
        this.providers = hub.providers();
    }

    Stream<Route> routes() {
        return Stream.of(
                        Route.blocking("POST", "/eureka/apps/{app}", this::register),
                        Route.blocking("PUT", INSTANCE, this::renew),
                        Route.blocking("DELETE", INSTANCE, this::cancel),
                        Route.blocking("PUT", INSTANCE + "/status", call -> setStatus(call, true)),
                        Route.blocking("DELETE", INSTANCE + "/status", call -> setStatus(call, false)),
                        Route.blocking("PUT", INSTANCE + "/metadata", this::addMetadata))
                .map(Route::guarded);
    }

    /** How long an answer may be held: Python's client gives up after 5 s, Netflix's after 8 s, and Spring's after minutes. */
    private static Duration holdFor(Call call) {
        return Duration.ofSeconds(
                call.header("discoveryidentity-name").isPresent()
                        ? 7
                        : SPRING.matcher(call.header("user-agent").orElse("")).lookingAt() ? 10 : 4);
    }

    private ServiceKey serviceOf(Call call) {
        return serviceOf(call, call.path("id"));
    }

    private ServiceKey serviceOf(Call call, String id) {
        ServiceKey service = providers.serviceOf(
                EurekaProvider.PROTOCOL, call.namespace(), Instance.keyOf(call.path("app"), id), call.path("app"));
        call.permit().checkMayJoin(service.name());
        return service;
    }

    private Response register(Call call) {
        JsonValue body = call.header("content-type").orElse("").contains("xml")
                ? JsonValue.of(Xml.read(call.body()))
                : call.jsonOfAnyType();
        Instance posted = Instance.read(body.get("instance"));
        providers.catchUp();
        ServiceKey service = serviceOf(call, posted.id());
        if (!posted.app().equalsIgnoreCase(service.name())) {
            throw new MalformedException(
                    "Mismatched appName, expecting " + call.path("app") + " but was " + posted.app());
        }
        Optional<Instance> before = providers
                .find(EurekaProvider.PROTOCOL, service.namespace(), Instance.keyOf(posted.app(), posted.id()))
                .map(Instance::of);
        boolean wasUp = before.filter(earlier -> earlier.status() == Status.UP).isPresent();
        if (!wasUp
                && (posted.status() == Status.OUT_OF_SERVICE
                        || (before.isEmpty() && posted.override() == Status.OUT_OF_SERVICE))) {
            // A cordon does not outlive its registration, so that comes first, and unlisted.
            write(call, service, posted.id(), stored -> Optional.of(posted.with(Status.STARTING, Status.UNKNOWN, 0)));
            hub.maintenance().begin(service, posted.id(), Status.OUT_OF_SERVICE.name());
        }
        ForeignRegistration after = write(call, service, posted.id(), stored -> Optional.of(merged(stored, posted)))
                .orElseThrow();
        return wasUp && Instance.of(after).status() != Status.UP
                ? afterLetGo(call, after, Reply.NO_CONTENT)
                : Reply.NO_CONTENT;
    }

    /** A posted DOWN, STARTING or UNKNOWN wins, and then an override. An older record than the stored one only renews that. */
    private static Instance merged(Optional<Instance> stored, Instance posted) {
        if (stored.isPresent()
                && posted.lastDirty() != 0
                && posted.lastDirty() < stored.get().lastDirty()) {
            return stored.get();
        }
        Status override = stored.map(Instance::override)
                .orElse(posted.override() == Status.OUT_OF_SERVICE ? Status.UNKNOWN : posted.override());
        boolean isWell = posted.status() == Status.UP || posted.status() == Status.OUT_OF_SERVICE;
        return posted.with(
                !isWell ? posted.status() : override == Status.UNKNOWN ? Status.UP : override,
                override,
                posted.lastDirty());
    }

    private Optional<ForeignRegistration> write(
            Call call, ServiceKey service, String id, UnaryOperator<Optional<Instance>> edit) {
        return providers.registrar.write(EurekaProvider.PROTOCOL, service, id, call.client(), prior -> {
            Optional<Instance> before = prior.map(Instance::of);
            Optional<Instance> after = edit.apply(before);
            return after.equals(before) ? prior : after.map(instance -> instance.in(service));
        });
    }

    private Response afterLetGo(Call call, ForeignRegistration unlisted, Reply reply) {
        return new Response.Deferred(providers
                .awaitLetGo(unlisted.service(), unlisted.endpoint(), holdFor(call))
                .thenApply(ended -> reply));
    }

    private static long lastDirtyOf(Call call) {
        return call.query("lastDirtyTimestamp")
                .filter(text -> text.matches("[0-9]{1,18}"))
                .map(Long::parseLong)
                .orElse(0L);
    }

    private Optional<CompletionStage<?>> leaving(Call call) {
        return providers.leaving(
                EurekaProvider.PROTOCOL, call.namespace(), Instance.keyOf(call.path("app"), call.path("id")));
    }

    /** A 404 has the client register again. */
    private Response renew(Call call) {
        Optional<Instance> renewed =
                write(call, serviceOf(call), call.path("id"), stored -> stored).map(Instance::of);
        if (renewed.isPresent()) {
            boolean isCurrent = renewed.get().status() != Status.UNKNOWN
                    && (renewed.get().lastDirty() == 0
                            || lastDirtyOf(call) <= renewed.get().lastDirty());
            return isCurrent ? EurekaDialect.OK : EurekaDialect.NOT_FOUND;
        }
        // Python's heartbeats go on while it waits to leave, and it must not come back.
        if (leaving(call).isPresent()) {
            return EurekaDialect.OK;
        }
        hub.reads().sawClientOfEarlierHub();
        return EurekaDialect.NOT_FOUND;
    }

    private Response cancel(Call call) {
        ServiceKey service = serviceOf(call);
        return providers
                .find(EurekaProvider.PROTOCOL, service.namespace(), Instance.keyOf(service.name(), call.path("id")))
                .<CompletionStage<?>>map(registration -> providers.deregister(registration, holdFor(call)))
                .or(() -> leaving(call))
                .<Response>map(letGo -> new Response.Deferred(letGo.thenApply(ended -> EurekaDialect.OK)))
                .orElse(EurekaDialect.NOT_FOUND);
    }

    /** Sets an override, or clears it. Cleared with no value, the status is UNKNOWN until the provider registers again. */
    private Response setStatus(Call call, boolean overrides) {
        ServiceKey service = serviceOf(call);
        String id = call.path("id");
        Status status = Status.parse(
                call.query("value").filter(value -> !value.isEmpty()).orElse(overrides ? "" : Status.UNKNOWN.name()));
        boolean cordons = status == Status.OUT_OF_SERVICE;
        Optional<Instance> before = providers
                .find(EurekaProvider.PROTOCOL, service.namespace(), Instance.keyOf(service.name(), id))
                .map(Instance::of);
        if (before.isEmpty()) {
            return EurekaDialect.NOT_FOUND;
        }
        if (!overrides
                && before.get().override() == Status.UNKNOWN
                && !hub.maintenance().isUnderWay(service, id)) {
            return EurekaDialect.OK;
        }
        if (cordons) {
            hub.maintenance().begin(service, id, status.name());
        }
        Optional<ForeignRegistration> after = write(
                call,
                service,
                id,
                stored -> stored.map(instance -> instance.with(
                        cordons ? Status.UP : status,
                        overrides && !cordons ? status : Status.UNKNOWN,
                        Math.max(instance.lastDirty(), lastDirtyOf(call)))));
        if (!cordons) {
            hub.maintenance().end(service, id);
        }
        return after.map(changed -> status == Status.UP || status == Status.UNKNOWN
                        ? EurekaDialect.OK
                        : afterLetGo(call, changed, EurekaDialect.OK))
                .orElse(EurekaDialect.NOT_FOUND);
    }

    private Response addMetadata(Call call) {
        Map<String, String> pairs = new HashMap<>();
        // The first "namespace" is the hub's own.
        call.queryNames()
                .forEach(key -> call.queries(key).stream()
                        .skip(key.equals(Wire.NAMESPACE) ? 1 : 0)
                        .forEach(value -> pairs.put(key, value)));
        return write(
                                call,
                                serviceOf(call),
                                call.path("id"),
                                stored -> stored.map(instance -> instance.withMetadata(pairs)))
                        .isPresent()
                ? EurekaDialect.OK
                : EurekaDialect.NOT_FOUND;
    }
}
