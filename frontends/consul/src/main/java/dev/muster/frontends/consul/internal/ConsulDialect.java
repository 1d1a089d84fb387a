package dev.muster.frontends.consul.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.frontend.Mapping;
import dev.muster.hub.server.internal.http.Body;
import dev.muster.hub.server.internal.http.Dialect;
import dev.muster.hub.server.internal.http.Reply;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Consul's places for a token and a namespace, and its errors, which are plain text. */
final class ConsulDialect implements Dialect {
    @Override
    public void adapt(HttpRequest request) {
        HttpHeaders headers = request.headers();
        parameter(request, "token")
                .or(() -> given(headers.get("x-consul-token")))
                .filter(Text::isPrintable)
                .ifPresent(token -> headers.set(HttpHeaderNames.AUTHORIZATION, "Bearer " + token));
        parameter(request, "ns")
                .or(() -> given(headers.get("x-consul-namespace")))
                .ifPresent(namespace ->
                        request.setUri(Mapping.withNamespace(request.uri(), Text.percentEncode(namespace))));
        Mapping.moveNamespaceToQuery(request);
    }

    private static Optional<String> parameter(HttpRequest request, String name) {
        try {
            return request.uri().contains(name + "=")
                    ? new QueryStringDecoder(request.uri())
                            .parameters().getOrDefault(name, List.of()).stream()
                                    .findFirst()
                                    .flatMap(ConsulDialect::given)
                    : Optional.empty();
        } catch (IllegalArgumentException theRouteWillSaySo) {
            return Optional.empty();
        }
    }

    /** Spring sends an empty token when it has none. */
    private static Optional<String> given(@Nullable String value) {
        return Optional.ofNullable(value).map(String::strip).filter(text -> !text.isEmpty());
    }

    @Override
    public Reply error(HubException error, boolean isRead) {
        return switch (error.code()) {
            case UNAUTHORIZED -> text(403, "Permission denied: " + error.getMessage());
            case UNAVAILABLE, BUSY -> text(Wire.hasReason(error, Wire.REASON_LIMIT) ? 429 : 500, Text.describe(error));
            default -> text(error.code().httpStatus(), Text.describe(error));
        };
    }

    /** Consul answers 404 for a key that is not there, so a client would take that for an empty store. */
    @Override
    public Optional<Reply> noRoute(String method, String path) {
        return Optional.of(
                text(
                        501,
                        "Muster does not serve " + method + " " + path
                                + ": of Consul's API it has services, their checks, the catalog and health, and no key-value store, sessions, ACLs or Connect"));
    }

    static Reply text(int status, String text) {
        return Reply.of(status, "text/plain; charset=utf-8", Body.of(text.getBytes(UTF_8)))
                .with("x-content-type-options", "nosniff");
    }
}
