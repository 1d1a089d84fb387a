package dev.muster.hub.client;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.internal.http.HubConnection;
import dev.muster.hub.client.internal.http.HubRequest;
import dev.muster.hub.client.internal.registration.WithdrawalRequests;
import dev.muster.hub.protocol.Check;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.HubHistory;
import dev.muster.hub.protocol.HubRules;
import dev.muster.hub.protocol.Selector;
import dev.muster.hub.protocol.ServiceCallers;
import dev.muster.hub.protocol.ServiceStatus;
import dev.muster.hub.protocol.Unlisting;
import dev.muster.hub.protocol.internal.CallersBody;
import dev.muster.hub.protocol.internal.CheckBody;
import dev.muster.hub.protocol.internal.HistoryBody;
import dev.muster.hub.protocol.internal.HubInfoBody;
import dev.muster.hub.protocol.internal.RulesBody;
import dev.muster.hub.protocol.internal.SelectorBody;
import dev.muster.hub.protocol.internal.ServiceStatusBody;
import dev.muster.hub.protocol.internal.Shares;
import dev.muster.hub.protocol.internal.UnlistingBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.protocol.internal.WithdrawalBody;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Steers the traffic of a client's namespace, and shows what has become of it. Immutable, so each option gives a new one. A change
 * needs the right to operate, and a refused one changes nothing.
 *
 * <p>An error that the hub answers is a {@link HubException}; any other failure is a plain {@link RegistryException}.
 */
public final class Operator {
    /** The request that makes a change waits only briefly, so that it is rarely the one that a failing hub drops. */
    private static final Duration FIRST_WAIT = Duration.ofSeconds(1);

    private final HubConnection hub;
    private final String name;
    private final String reason;
    private final Duration timeout;
    private final boolean force;

    Operator(HubConnection hub) {
        this(hub, System.getProperty("user.name", ""), "", Duration.ofSeconds(30), false);
    }

    private Operator(HubConnection hub, String name, String reason, Duration timeout, boolean force) {
        this.hub = hub;
        this.name = name;
        this.reason = reason;
        this.timeout = timeout;
        this.force = force;
    }

    /** Who the rules and the history say has acted, in up to 64 characters; this process's user by default. */
    public Operator by(String name) {
        return new Operator(hub, requireNonNull(name), reason, timeout, force);
    }

    /** Why, in one line of up to 256 characters. */
    public Operator because(String reason) {
        return new Operator(hub, name, requireNonNull(reason), timeout, force);
    }

    /** The longest wait for callers to let go; 30 s by default. A change stands however that wait ends. */
    public Operator within(Duration timeout) {
        return new Operator(hub, name, reason, Rules.checkNotNegative("the timeout", timeout), force);
    }

    /** Lets a cordon leave a service with no endpoint to call. */
    public Operator forced() {
        return new Operator(hub, name, reason, timeout, true);
    }

    /** Unlists the endpoints that match, now or later, until it is lifted, and waits for their callers to let go. */
    public Unlisting cordon(Selector selector) {
        return cordon(SelectorBody.tree(selector));
    }

    /** As {@link #cordon(Selector)}, and the hub lifts it after this long. */
    public Unlisting cordon(Selector selector, Duration length) {
        if (length.compareTo(Duration.ofMillis(1)) < 0 || length.compareTo(Wire.MAX_CORDON) > 0) {
            throw new MalformedException(
                    "a cordon's duration must be from 1ms to a year, not " + Text.duration(length));
        }
        Map<String, @Nullable Object> body = SelectorBody.tree(selector);
        body.put("for_ms", length.toMillis());
        return cordon(body);
    }

    private Unlisting cordon(Map<String, @Nullable Object> body) {
        body.put("force", force);
        return unlist("POST", Wire.CORDONS, signed(body), null);
    }

    /** Lifts the cordon that has exactly this selector. */
    public void uncordon(Selector selector) {
        delete(Wire.CORDONS + "?" + SelectorBody.query(selector));
    }

    /**
     * Gives a service's endpoints that have this pair a share of its traffic, in place of any other split. At 0 or 100 it unlists one
     * side, and waits for the callers to let go of that.
     *
     * @param percent from 0 to 100, in steps of 0.01
     */
    public Unlisting split(String service, String key, String value, double percent) {
        Object where = Selector.where(key, value).pairs();
        return unlist(
                "PUT",
                path(Wire.SPLIT, service),
                signed(Json.object("where", where, "percent", Shares.check(percent))),
                null);
    }

    /** Gives a service's endpoints their own weights again. */
    public void clearSplit(String service) {
        delete(path(Wire.SPLIT, service));
    }

    /** Lists an endpoint that has no owner and no TTL, in place of a static one with its id. */
    public void add(String service, Endpoint endpoint) {
        add(service, DiscoveryJson.tree(endpoint));
    }

    /** As {@link #add(String, Endpoint)}, and it is listed only while it passes the check. This does not wait for the first result. */
    public void add(String service, Endpoint endpoint, Check check) {
        Map<String, @Nullable Object> body = DiscoveryJson.tree(endpoint);
        body.put("check", CheckBody.tree(check));
        add(service, body);
    }

    private void add(String service, Map<String, @Nullable Object> body) {
        send(
                HubRequest.toControl("POST", path(Wire.STATIC_ENDPOINTS, service))
                        .withBody(signed(body)),
                answer -> answer);
    }

    /** Removes a static endpoint, and waits for its callers to let go. */
    public Unlisting remove(String service, String id) {
        return unlist(
                "DELETE",
                path(Wire.STATIC_ENDPOINTS, service) + "?id=" + Text.percentEncode(Rules.checkId(id)) + "&"
                        + signature(),
                null,
                new UnlistingBody.Unlisted(service, id));
    }

    /** Has withdrawals from a service stop counting a caller that is not connected, on your word that it has ended. */
    public void forget(String service, String caller) {
        delete(path(Wire.CALLERS, service) + "?name=" + Text.percentEncode(caller));
    }

    public HubRules rules() {
        return get(Wire.RULES, RulesBody::read);
    }

    /** Every endpoint of a service, and why each that is unlisted is so. */
    public ServiceStatus endpoints(String service) {
        return get(path(Wire.SERVICE_STATUS, service), ServiceStatusBody::read);
    }

    public ServiceCallers callers(String service) {
        return get(path(Wire.CALLERS, service), CallersBody::read);
    }

    /** The events of the namespace that are at most this old. */
    public HubHistory history(Duration age) {
        return get(historyPath(age), HistoryBody::read);
    }

    /** Those of one service, with those that were about several. */
    public HubHistory history(String service, Duration age) {
        return get(historyPath(age) + "&service=" + Rules.checkService(service), HistoryBody::read);
    }

    private static String historyPath(Duration age) {
        long millis = Deadline.shorter(Rules.checkNotNegative("the age", age), Deadline.FOREVER)
                .toMillis();
        return Wire.HISTORY + "?limit=" + Wire.MAX_EVENTS + "&age_ms=" + millis;
    }

    /** The namespaces that this client may read. */
    public List<String> namespaces() {
        return get(Wire.NAMESPACES, json -> json.get("namespaces").list(JsonValue::string));
    }

    private static String path(String template, String service) {
        return Wire.path(template, Rules.checkService(service));
    }

    private Object signed(Map<String, @Nullable Object> body) {
        body.putAll(Json.object("by", name, "reason", reason));
        return body;
    }

    private String signature() {
        return "by=" + Text.percentEncode(name) + "&reason=" + Text.percentEncode(reason);
    }

    /** A second try would find nothing left to delete, and say so. */
    private void delete(String path) {
        send(HubRequest.toControl("DELETE", Wire.withQuery(path, signature())).once(), answer -> answer);
    }

    /**
     * A long wait, or one that a hub of a cluster drops, goes on by the endpoints of the first answer.
     *
     * @param removed what the change removes. If an answer is lost, the next try finds that gone, and has only to wait.
     */
    private Unlisting unlist(String method, String path, @Nullable Object body, Unlisting.@Nullable Unlisted removed) {
        Deadline deadline = Deadline.after(timeout);
        AtomicReference<@Nullable List<Unlisting.Unlisted>> unlisted = new AtomicReference<>();
        AtomicBoolean sent = new AtomicBoolean();
        Withdrawal result = WithdrawalRequests.repeat(deadline, hub::isCluster, () -> {
            if (unlisted.get() == null) {
                boolean isRetry = sent.getAndSet(true);
                HubRequest change = WithdrawalRequests.request(method, path, deadline, FIRST_WAIT)
                        .within(hub.timeout());
                try {
                    Unlisting first = send(body == null ? change.once() : change.withBody(body), UnlistingBody::read);
                    unlisted.set(first.endpoints());
                    return first.withdrawal();
                } catch (HubException e) {
                    if (removed == null || !isRetry || e.code() != ErrorCode.NOT_FOUND) {
                        throw e;
                    }
                    unlisted.set(List.of(removed));
                }
            }
            Object endpoints = Json.object("endpoints", UnlistingBody.tree(requireNonNull(unlisted.get())));
            return send(
                    WithdrawalRequests.request("POST", Wire.UNLISTINGS, deadline, hub.timeout())
                            .withBody(endpoints),
                    WithdrawalBody::read);
        });
        return new UnlistingBody(requireNonNull(unlisted.get()), result);
    }

    private <T> T get(String path, Function<JsonValue, T> reader) {
        return explainingAge(() -> hub.get(path, reader));
    }

    private <T> T send(HubRequest request, Function<JsonValue, T> reader) {
        return explainingAge(() -> hub.send(request, reader));
    }

    private <T> T explainingAge(Supplier<T> request) {
        try {
            return request.get();
        } catch (HubException e) {
            if (e.code() == ErrorCode.NOT_FOUND
                    && !hub.get(Wire.HUB, HubInfoBody::read).features().contains(Wire.FEATURE_RULES)) {
                throw new RegistryException("this hub is too old to have rules and a history: upgrade it", e);
            }
            throw e;
        }
    }
}
