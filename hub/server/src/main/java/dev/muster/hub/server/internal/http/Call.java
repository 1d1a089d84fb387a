package dev.muster.hub.server.internal.http;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.Caller;
import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.access.Permit;
import dev.muster.hub.server.internal.limits.Client;
import dev.muster.node.InstanceId;
import dev.muster.node.internal.Uuids;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A request that has found its route. Any thread may read it. What is unreadable throws {@link MalformedException}. */
public final class Call {
    private static final Pattern JSON_TYPE = Pattern.compile("(?i)\\s*application/([^;]*\\+)?json\\s*(;.*)?");

    private static final byte[] NO_BODY = {};

    final Route route;
    private final String[] segments;
    private final HttpRequest request;
    private final Sender sender;
    private final Listener listener;
    private volatile @Nullable Map<String, List<String>> parameters;

    /** Set before a blocking handler starts. */
    byte[] body = NO_BODY;

    Call(Route route, String[] segments, HttpRequest request, Sender sender, Listener listener) {
        this.route = route;
        this.segments = segments;
        this.request = request;
        this.sender = sender;
        this.listener = listener;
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

    /** For a parameter that may be repeated. */
    public List<String> queries(String name) {
        return parameters().getOrDefault(name, List.of());
    }

    public String namespace() {
        return request.uri().indexOf('?') < 0
                ? Wire.DEFAULT_NAMESPACE
                : query(Wire.NAMESPACE).map(Wire::checkNamespace).orElse(Wire.DEFAULT_NAMESPACE);
    }

    /** The namespace that the caller must have access to. An extension's state is shared by them all. */
    String guardedNamespace() {
        return route.path.startsWith(Wire.EXTENSIONS) || !sender.access().confines()
                ? Access.EVERY_NAMESPACE
                : namespace();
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
        checkQuery(Set.of(), known);
    }

    /** As {@link #checkQuery(String...)}, with some that may be repeated. Every route takes a namespace. */
    public void checkQuery(Set<String> repeatable, String... others) {
        List<String> known =
                Stream.concat(Stream.of(others), Stream.of(Wire.NAMESPACE)).toList();
        parameters().forEach((name, values) -> {
            if (!repeatable.contains(name) && (!known.contains(name) || values.size() > 1)) {
                throw new MalformedException(
                        "the parameter " + Text.quote(name) + " is unknown or repeated; this route takes one each of "
                                + known + (repeatable.isEmpty() ? "" : " and any of " + repeatable));
            }
        });
    }

    public Set<String> queryNames() {
        return parameters().keySet();
    }

    private Map<String, List<String>> parameters() {
        try {
            Map<String, List<String>> decoded = parameters;
            if (decoded == null) {
                decoded = new QueryStringDecoder(request.uri()).parameters();
                parameters = decoded;
            }
            return decoded;
        } catch (IllegalArgumentException e) {
            throw new MalformedException("in a query, each % is followed by two hex digits", e);
        }
    }

    public Optional<String> header(String name) {
        return Optional.ofNullable(request.headers().get(name));
    }

    /** Null if there is none. A malformed one is an error, and never counts as none. */
    public @Nullable UUID credential() {
        return secret(Wire.CREDENTIAL_HEADER).orElse(null);
    }

    public Optional<UUID> secret(String header) {
        return header(header).map(text -> Uuids.parse("the " + header + " header", text));
    }

    public Caller caller() {
        return sender.caller();
    }

    public Client client() {
        return sender.client();
    }

    public Permit permit() {
        return permitIn(guardedNamespace());
    }

    public Permit permitIn(String namespace) {
        return sender.access().permit(sender.authorization(), sender.caller(), namespace);
    }

    public Predicate<String> readableNamespaces() {
        return sender.access().readableNamespaces(sender.authorization(), sender.caller());
    }

    public InetAddress remoteAddress() {
        return sender.address();
    }

    public String remoteHost() {
        return sender.address().getHostAddress();
    }

    /** The port of the listener that it came to. */
    public int localPort() {
        return listener.port;
    }

    /** Whether the head says that a body follows. Only a blocking handler is given it. */
    public boolean announcesBody() {
        return HttpUtil.getContentLength(request, 0L) > 0
                || request.headers().contains(HttpHeaderNames.TRANSFER_ENCODING);
    }

    public boolean hasBody() {
        return body.length > 0;
    }

    /** For a route that needs no body, and so may be sent anything: the body if it is a JSON object. */
    public Optional<JsonValue> unneededJson() {
        try {
            return hasBody()
                    ? Optional.of(listener.bodies.parse(body)).filter(json -> json.tree() instanceof Map)
                    : Optional.empty();
        } catch (MalformedException notJson) {
            return Optional.empty();
        }
    }

    public InputStream body() {
        return new ByteArrayInputStream(body);
    }

    /** For a protocol whose clients do not say what type their bodies have. */
    public JsonValue jsonOfAnyType() {
        return listener.bodies.parse(body);
    }

    public JsonValue json() {
        if (header("content-type").filter(JSON_TYPE.asMatchPredicate()).isEmpty()) {
            throw new MalformedException(
                    "the body must be sent as JSON: add the header 'Content-Type: application/json'");
        }
        return listener.bodies.parse(body);
    }
}
