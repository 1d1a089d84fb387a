package dev.muster.frontends.eureka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.frontend.Mapping;
import dev.muster.hub.server.internal.frontend.ReadGate;
import dev.muster.hub.server.internal.http.Body;
import dev.muster.hub.server.internal.http.Dialect;
import dev.muster.hub.server.internal.http.Reply;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Eureka's spellings of a path, its Basic authentication, and its errors. */
final class EurekaDialect implements Dialect {
    /** Some clients read any body as JSON, and fail before they look at the status. */
    static final Reply NOT_FOUND = empty(404);

    static final Reply OK = empty(200);

    private static final Pattern SPELLINGS = Pattern.compile("(?<=^/eureka)/v2(?=/)|/(?=/|$)");
    private static final String BASIC = "Basic ";

    private static Reply empty(int status) {
        return Reply.of(status, "application/json", Body.of(List.of()));
    }

    @Override
    public void adapt(HttpRequest request) {
        String given = request.uri();
        Mapping.moveNamespaceToQuery(request);
        boolean hasNamespace = !given.equals(request.uri());
        int query = request.uri().indexOf('?');
        String path = query < 0 ? request.uri() : request.uri().substring(0, query);
        if (path.startsWith("/eureka/")
                && (path.endsWith("/") || path.contains("//") || path.startsWith("/eureka/v2/"))) {
            request.setUri(
                    SPELLINGS.matcher(path).replaceAll("") + request.uri().substring(path.length()));
        }
        // Every parameter of this route is a key of metadata, which may well be "namespace".
        if (!hasNamespace && path.contains("/metadata")) {
            request.setUri(Mapping.withNamespace(request.uri(), ServiceKey.DEFAULT_NAMESPACE));
        }
        password(request.headers().get(HttpHeaderNames.AUTHORIZATION, ""))
                .ifPresent(token -> request.headers().set(HttpHeaderNames.AUTHORIZATION, "Bearer " + token));
    }

    /** The password is the token, and the user's name is ignored. */
    private static Optional<String> password(String authorization) {
        if (!authorization.regionMatches(true, 0, BASIC, 0, BASIC.length())) {
            return Optional.empty();
        }
        try {
            String login = new String(
                    Base64.getDecoder()
                            .decode(authorization.substring(BASIC.length()).strip()),
                    UTF_8);
            return Optional.of(login.substring(login.indexOf(':') + 1)).filter(Text::isPrintable);
        } catch (IllegalArgumentException notBase64) {
            return Optional.empty();
        }
    }

    @Override
    public Reply error(HubException error, boolean isRead) {
        boolean forbidden = Wire.hasReason(error, ReadGate.RECOVERING) || Wire.hasReason(error, Wire.REASON_FORBIDDEN);
        int status = forbidden
                ? 403
                : error.code() == ErrorCode.BUSY ? 503 : error.code().httpStatus();
        Reply reply = text(status, Text.describe(error));
        return status == 401 ? reply.with("www-authenticate", "Basic realm=\"muster\"") : reply;
    }

    @Override
    public Optional<Reply> noRoute(String method, String path) {
        return Optional.of(text(
                404,
                "Muster does not serve " + method + " " + path
                        + ": Eureka's API is under /eureka/, and /eureka/apps lists the applications"));
    }

    private static Reply text(int status, String text) {
        return Reply.of(status, "text/plain; charset=utf-8", Body.of(text.getBytes(UTF_8)))
                .with("x-content-type-options", "nosniff");
    }
}
