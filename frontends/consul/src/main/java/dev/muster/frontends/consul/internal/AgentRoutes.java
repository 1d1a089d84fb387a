package dev.muster.frontends.consul.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.frontend.FrontendHub;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Response;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.registration.ForeignRegistration;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The routes by which a provider registers with its agent, and reads back what it has there. */
final class AgentRoutes {
    private static final Reply DONE = ConsulDialect.text(200, "");
    private static final String AGENT = "/v1/agent/";

    private final FrontendHub hub;
    private final ConsulJson json;
    private final Registrations registrations;

    /** In a cluster, loopback is another machine at each hub, so this one's address stands for it. */
    private final Optional<String> ownMachine;

    /** What to do with one of a node's checks. */
    private interface OnCheck {
        void run(ForeignRegistration registration, ServiceCheck check);
    }

    AgentRoutes(FrontendHub hub, ConsulJson json, Registrations registrations) {
        this.hub = hub;
        this.json = json;
        this.registrations = registrations;
        this.ownMachine = hub.settings()
                .get(Setting.CLUSTER)
                .map(members -> members.get(hub.settings().get(Setting.NAME)))
                .map(Endpoint::host)
                .filter(host -> !host.equals("localhost") && !Hosts.isLoopback(host));
    }

    Stream<Route> routes() {
        return Stream.of(
                put("service/register", this::register),
                put("service/deregister/{id}", call -> deregister(call, nodeOf(call), call.path("id"))),
                put("service/maintenance/{id}", this::maintain),
                put("check/register", this::addCheck),
                put(
                        "check/deregister/{check}",
                        call -> onCheck(
                                call, (service, check) -> registrations.removeCheck(service, check, call.client()))),
                put(
                        "check/pass/{check}",
                        call -> renew(call, Status.PASSING, call.query("note").orElse(""))),
                put(
                        "check/warn/{check}",
                        call -> renew(call, Status.WARNING, call.query("note").orElse(""))),
                put(
                        "check/fail/{check}",
                        call -> renew(call, Status.CRITICAL, call.query("note").orElse(""))),
                put("check/update/{check}", this::update),
                Route.blocking("PUT", "/v1/catalog/deregister", this::evict).forOperators(),
                Route.blocking(
                        "GET",
                        AGENT + "services",
                        call -> mapOf(call, member -> Stream.of(json.service(member)), "ID")),
                Route.blocking(
                        "GET",
                        AGENT + "checks",
                        call -> mapOf(call, member -> json.checks(member).stream(), "CheckID")),
                Route.blocking("GET", AGENT + "service/{id}", this::service),
                Route.inline("GET", AGENT + "self", call -> Reply.json(json.self(nodeOf(call)))));
    }

    private static Route put(String path, Route.Handler handler) {
        return Route.blocking("PUT", AGENT + path, handler).guarded();
    }

    private String nodeOf(Call call) {
        String source = Hosts.canonical(call.remoteHost().replaceFirst("%.*", ""));
        return call.remoteAddress().isLoopbackAddress() ? ownMachine.orElse(source) : source;
    }

    private Response register(Call call) {
        registrations.register(
                call.namespace(),
                ServiceDefinition.read(Fields.of(call.jsonOfAnyType()), nodeOf(call)),
                ReadRoutes.flag(call, "replace-existing-checks").orElse(false),
                call.client(),
                call.permit());
        return DONE;
    }

    private ForeignRegistration find(Call call, String node, String id) {
        return hub.providers()
                .find(ConsulProvider.PROTOCOL, call.namespace(), ServiceDefinition.keyOf(node, id))
                .orElseThrow(() -> new HubException(
                        ErrorCode.NOT_FOUND,
                        "Unknown service ID " + Text.quote(id) + ": " + Text.escape(node)
                                + " has registered none by Consul's API"));
    }

    private ForeignRegistration findOwn(Call call, String id) {
        ForeignRegistration registration = find(call, nodeOf(call), id);
        call.permit().checkMayJoin(registration.service().name());
        return registration;
    }

    private Response deregister(Call call, String node, String id) {
        String key = ServiceDefinition.keyOf(node, id);
        boolean isGone = hub.providers()
                .find(ConsulProvider.PROTOCOL, call.namespace(), key)
                .isEmpty();
        return doneAfter(hub.providers()
                .leaving(ConsulProvider.PROTOCOL, call.namespace(), key)
                .filter(underWay -> isGone)
                .orElseGet(() -> registrations.deregister(findOwn(call, id), Registrations.HOLD)));
    }

    private static Response doneAfter(CompletionStage<?> letGo) {
        return new Response.Deferred(letGo.thenApply(ended -> DONE));
    }

    /** How an operator removes what a node that is gone has left behind. */
    private Response evict(Call call) {
        Fields fields = Fields.of(call.jsonOfAnyType());
        fields.refuse("name a Node, and a ServiceID or none", "CheckID");
        String node = fields.text("Node").orElseThrow(() -> new MalformedException("Must provide node"));
        hub.providers().catchUp();
        List<ForeignRegistration> gone = fields.text("ServiceID")
                .map(id -> List.of(find(call, node, id)))
                .orElseGet(() -> on(call, node).toList());
        gone.forEach(registration ->
                call.permit().checkMayOperate(Optional.of(registration.service().name())));
        gone.forEach(registration -> registrations.deregister(registration, Duration.ZERO));
        return Reply.json(true);
    }

    private Response maintain(Call call) {
        boolean enable =
                ReadRoutes.flag(call, "enable").orElseThrow(() -> new MalformedException("Missing value for enable"));
        ForeignRegistration registration = findOwn(call, call.path("id"));
        if (!enable) {
            hub.maintenance()
                    .end(registration.service(), registration.endpoint().id());
            return DONE;
        }
        hub.maintenance()
                .begin(
                        registration.service(),
                        registration.endpoint().id(),
                        call.query("reason").filter(text -> !text.isEmpty()).orElse("maintenance"));
        return doneAfter(
                hub.providers().awaitLetGo(registration.service(), registration.endpoint(), Registrations.HOLD));
    }

    private Response addCheck(Call call) {
        Fields fields = Fields.of(call.jsonOfAnyType());
        String name = fields.text("Name").orElseThrow(() -> new MalformedException("Missing check name"));
        ServiceCheck check = ServiceCheck.read(fields, fields.text("ID").orElse(name), name)
                .orElseThrow(() -> new MalformedException("a check needs a TTL, HTTP or TCP"));
        String service = fields.text("ServiceID")
                .orElseThrow(() -> new MalformedException("a check needs a ServiceID: the hub has no checks of nodes"));
        registrations.addCheck(findOwn(call, service), check, call.client());
        return DONE;
    }

    private Response update(Call call) {
        Fields fields = Fields.of(call.jsonOfAnyType());
        return renew(
                call,
                Status.parse(fields.text("Status").orElse("")),
                fields.text("Output").orElse(""));
    }

    private Response renew(Call call, Status status, String note) {
        return onCheck(call, (registration, check) -> {
            if (check.ttl() == null) {
                throw noSuchCheck(check.id());
            }
            registrations.renew(
                    registration,
                    check,
                    status,
                    note.isEmpty() && status == Status.CRITICAL ? "its provider says so" : note,
                    call.client());
        });
    }

    /** Some clients look for the second half of this text, and then register again. */
    private static HubException noSuchCheck(String id) {
        return new HubException(
                ErrorCode.NOT_FOUND,
                "Unknown check ID " + Text.quote(id) + ": CheckID " + Text.quote(id) + " does not have associated TTL");
    }

    private Response onCheck(Call call, OnCheck action) {
        String id = call.path("check");
        hub.providers().catchUp();
        // Most checks are named for their service, which spares a search of the node.
        String likely = ServiceDefinition.keyOf(nodeOf(call), id.replaceFirst("^service:", ""));
        Predicate<ForeignRegistration> hasIt =
                registration -> ServiceDefinition.of(registration).check(id).isPresent();
        ForeignRegistration registration = hub.providers()
                .index
                .withKey(ConsulProvider.PROTOCOL, call.namespace(), likely)
                .filter(hasIt)
                .findFirst()
                .or(() -> on(call, nodeOf(call)).filter(hasIt).findFirst())
                .orElseThrow(() -> noSuchCheck(id));
        call.permit().checkMayJoin(registration.service().name());
        action.run(registration, ServiceDefinition.of(registration).check(id).orElseThrow());
        return DONE;
    }

    private Stream<ForeignRegistration> on(Call call, String node) {
        return hub.providers()
                .index
                .withKeyPrefix(ConsulProvider.PROTOCOL, call.namespace(), ServiceDefinition.keyOf(node, ""));
    }

    private Stream<Entry> entriesOf(Stream<ForeignRegistration> some) {
        return some.flatMap(registration -> hub
                .catalog()
                .member(registration.service(), registration.endpoint().id())
                .filter(member -> ServiceDefinition.of(member).isPresent())
                .map(member -> Entry.of(registration.service(), member))
                .stream());
    }

    private Response service(Call call) {
        if (call.path("id").equals("register")) {
            throw new HubException(ErrorCode.METHOD_NOT_ALLOWED, "a registration is a PUT");
        }
        return Reply.json(json.service(entriesOf(Stream.of(find(call, nodeOf(call), call.path("id"))))
                .findAny()
                .orElseThrow(() ->
                        new HubException(ErrorCode.NOT_FOUND, "Unknown service ID " + Text.quote(call.path("id"))))));
    }

    private Response mapOf(Call call, Function<Entry, Stream<Map<String, @Nullable Object>>> items, String key) {
        ReadRoutes.checkNoFilter(call);
        hub.providers().catchUp();
        Map<String, Object> byKey = new TreeMap<>();
        entriesOf(on(call, nodeOf(call)))
                .flatMap(items)
                .forEach(item -> byKey.put(String.valueOf(item.get(key)), item));
        return Reply.json(byKey);
    }
}
