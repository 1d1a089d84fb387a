package dev.muster.hub.server.internal.http;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.Caller;
import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.access.Permit;
import dev.muster.node.InstanceId;
import dev.muster.node.internal.Uuids;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.SocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A request that has found its route. Any thread may read it. What is unreadable throws {@link MalformedException}. */
public final class Call {
    private static final Pattern JSON_TYPE = Pattern.compile("(?i)\\s*application/([^;]*\\+)?json\\s*(;.*)?");

    private final Route route;
    private final String[] segments;
    private final String uri;
    private final MultiMap headers;
    private final SocketAddress remote;
    private final SocketAddress local;
    private final RequestBodies bodies;
    private final byte[] body;
    private final Caller caller;
    private final Access access;

    Call(
            Route route,
            String[] segments,
            HttpServerRequest request,
            RequestBodies bodies,
            byte[] body,
            Caller caller,
            Access access) {
        this.caller = caller;
        this.access = access;
        this.route = route;
        this.segments = segments;
        this.uri = request.uri();
        this.headers = request.headers();
        this.remote = request.remoteAddress();
        this.local = request.localAddress();
        this.bodies = bodies;
        this.body = body;
    }

    public String path(String parameter) {
        return Text.percentDecode(segments[route.indexOf(parameter)]);
    }

    public InstanceId instanceId() {
        return InstanceId.parse(path("instance_id"));
    }

    public Optional<String> query(String name) {
        return parameters().getOrDefault(name, List.of()).stream().findFirst();
    }

    /** A whole number from the query. */
    public long number(String name, long otherwise, long max) {
        String text = query(name).orElse(String.valueOf(otherwise));
        if (!text.matches("[0-9]{1,18}") || Long.parseLong(text) > max) {
            throw new MalformedException(
                    name + " must be a whole number" + (max == Long.MAX_VALUE ? "" : " from 0 to " + max));
        }
        return Long.parseLong(text);
    }

    /** Refuses a parameter that is not one of these, or that is given twice. */
    public void checkQuery(String... known) {
        parameters().forEach((name, values) -> {
            if (!List.of(known).contains(name) || values.size() > 1) {
                throw new MalformedException("the parameter " + Text.quote(name)
                        + " is unknown or repeated; this route takes one each of " + List.of(known));
            }
        });
    }

    /** Refuses a misspelling of one of these parameters, and lets any other pass. */
    public void checkQuerySpelling(String... known) {
        BodyFields.checkSpelling(parameters().keySet(), List.of(known));
    }

    private Map<String, List<String>> parameters() {
        try {
            return new QueryStringDecoder(uri).parameters();
        } catch (IllegalArgumentException e) {
            throw new MalformedException("in a query, each % is followed by two hex digits", e);
        }
    }

    public Optional<String> header(String name) {
        return Optional.ofNullable(headers.get(name));
    }

    /** Null if there is none. A malformed one is an error, and never counts as none. */
    public @Nullable UUID credential() {
        return secret(Wire.CREDENTIAL_HEADER).orElse(null);
    }

    public Optional<UUID> secret(String header) {
        return header(header).map(text -> Uuids.parse("the " + header + " header", text));
    }

    public Caller caller() {
        return caller;
    }

    public Permit permit() {
        return access.permit(headers.get("authorization"), caller);
    }

    public String remoteHost() {
        return remote == null ? "an unknown address" : remote.hostAddress();
    }

    /** The port of the listener that it came to; -1 if its connection has gone. */
    public int localPort() {
        return local == null ? -1 : local.port();
    }

    public boolean hasBody() {
        return body.length > 0;
    }

    /** For a route that needs no body, and so may be sent anything: the body if it is a JSON object. */
    public Optional<JsonValue> unneededJson() {
        try {
            return hasBody()
                    ? Optional.of(bodies.parse(body)).filter(json -> json.tree() instanceof Map)
                    : Optional.empty();
        } catch (MalformedException notJson) {
            return Optional.empty();
        }
    }

    public JsonValue json() {
        if (header("content-type").filter(JSON_TYPE.asMatchPredicate()).isEmpty()) {
            throw new MalformedException(
                    "the body must be sent as JSON: add the header 'Content-Type: application/json'");
        }
        return bodies.parse(body);
    }
}
