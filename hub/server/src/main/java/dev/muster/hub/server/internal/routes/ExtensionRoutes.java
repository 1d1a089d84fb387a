package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.Caller;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.Request;
import dev.muster.hub.server.Routes;
import dev.muster.hub.server.internal.extension.Extensions;
import dev.muster.hub.server.internal.extension.PayloadJson;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.registration.Credentials;
import dev.muster.node.Handler;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;

/** Collects one extension's routes for one listener, under its own prefix, so that it cannot reach a core path. */
public final class ExtensionRoutes implements Routes {
    private static final Pattern PATH = Pattern.compile("/|(/([A-Za-z0-9._~-]+|\\{\\w+}))+");

    private final String prefix;
    private final Credentials credentials;
    private final List<Route> routes = new ArrayList<>();

    private ExtensionRoutes(String extension, Credentials credentials) {
        this.prefix = Wire.EXTENSIONS + extension;
        this.credentials = credentials;
    }

    public static List<Route> collect(
            Extensions extensions, Credentials credentials, BiConsumer<Extension<?, ?>, Routes> hook) {
        List<Route> all = new ArrayList<>();
        for (Extension<?, ?> extension : extensions.inStartOrder()) {
            ExtensionRoutes collector = new ExtensionRoutes(extension.name(), credentials);
            hook.accept(extension, collector);
            all.addAll(collector.routes);
        }
        return all;
    }

    @Override
    public Routes get(String path, Handler handler) {
        return add("GET", path, handler);
    }

    @Override
    public Routes post(String path, Handler handler) {
        return add("POST", path, handler);
    }

    @Override
    public Routes put(String path, Handler handler) {
        return add("PUT", path, handler);
    }

    @Override
    public Routes delete(String path, Handler handler) {
        return add("DELETE", path, handler);
    }

    private Routes add(String method, String path, Handler handler) {
        if (!PATH.matcher(path).matches()) {
            throw new IllegalArgumentException(
                    "the route " + Text.quote(path) + " of " + prefix + " must look like /things/{id}");
        }
        routes.add(Route.blocking(method, path.equals("/") ? prefix : prefix + path, call -> {
            Object answer = handler.handle(new ExtensionRequest(call, credentials));
            return answer == null ? Reply.NO_CONTENT : Reply.json(new Json.Raw(PayloadJson.write(answer)));
        }));
        return this;
    }

    private record ExtensionRequest(Call call, Credentials credentials) implements Request {
        @Override
        public String path(String name) {
            return call.path(name);
        }

        @Override
        public Optional<String> query(String name) {
            return call.query(name);
        }

        @Override
        public Optional<String> header(String name) {
            return call.header(name);
        }

        @Override
        public <T> T body(Class<T> type) {
            return PayloadJson.read("the body", call.json().toJson(), type);
        }

        @Override
        public Caller caller() {
            return call.caller();
        }

        @Override
        public Authorization authorize() {
            return credentials.authorize(call.instanceId(), call.credential());
        }
    }
}
