package dev.muster.hub.server.internal.monitoring;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Route;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** What the hub serves from its jar: the dashboard, and the description of its API. They tell nothing of the fleet. */
public final class StaticRoutes {
    private static final Map<String, String> HEADERS = Map.of(
            "content-security-policy",
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
                    + "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
            "x-content-type-options",
            "nosniff",
            "referrer-policy",
            "no-referrer");

    private static final String SCRIPT = "text/javascript; charset=utf-8";
    private static final Map<String, String> TYPES_BY_FILE = Map.of(
            "dashboard.js",
            SCRIPT,
            "actions.js",
            SCRIPT,
            "views.js",
            SCRIPT,
            "hub.js",
            SCRIPT,
            "dom.js",
            SCRIPT,
            "dashboard.css",
            "text/css; charset=utf-8",
            "icon.svg",
            "image/svg+xml");

    private StaticRoutes() {}

    public static List<Route> onBoth() {
        Route.Handler dashboard = call -> page("dashboard.html", "text/html; charset=utf-8");
        // Load balancers ask for the root unless they are told otherwise, and many take only 200 for an answer.
        return Stream.of(
                        Route.blocking("GET", "/", dashboard),
                        Route.blocking("GET", Wire.UI, dashboard),
                        // The page names its files relative to itself, so that it works under a proxy's prefix.
                        Route.inline("GET", Wire.UI + "/", call -> Reply.redirect(".." + Wire.UI)),
                        Route.blocking("GET", Wire.UI + "/{file}", call -> asset(call.path("file"))),
                        Route.blocking("GET", Wire.OPENAPI, call -> OpenApi.REPLY))
                .map(Route::unguarded)
                .toList();
    }

    /** Read on first use. It is kept as YAML, which is easier to edit. */
    private static final class OpenApi {
        private static final Reply REPLY = Reply.json(
                new Json.Raw(YAMLMapper.shared().readTree(read("openapi.yaml")).toString()));
    }

    private static Reply asset(String file) {
        String type = TYPES_BY_FILE.get(file);
        if (type == null) {
            throw new HubException(ErrorCode.NOT_FOUND, "the dashboard has no file " + Text.quote(file));
        }
        return page(file, type);
    }

    private static Reply page(String file, String type) {
        return Reply.of(type, read(file), HEADERS);
    }

    private static byte[] read(String file) {
        try (InputStream in = requireNonNull(StaticRoutes.class.getResourceAsStream(file), file)) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
