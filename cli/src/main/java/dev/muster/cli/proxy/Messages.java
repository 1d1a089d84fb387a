package dev.muster.cli.proxy;

import static io.netty.handler.codec.http.HttpHeaderNames.CONNECTION;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_LENGTH;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_TYPE;
import static io.netty.handler.codec.http.HttpHeaderNames.HOST;
import static io.netty.handler.codec.http.HttpHeaderNames.TRANSFER_ENCODING;
import static io.netty.handler.codec.http.HttpHeaderNames.UPGRADE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.text.Text;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.handler.codec.http.TooLongHttpLineException;
import io.netty.util.AsciiString;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a proxy must check and change in the HTTP messages that it passes on (RFC 9110, section 7.6). */
final class Messages {
    private static final AsciiString KEEP_ALIVE = AsciiString.cached("keep-alive");
    private static final AsciiString PROXY_CONNECTION = AsciiString.cached("proxy-connection");
    private static final AsciiString FORWARDED_FOR = AsciiString.cached("x-forwarded-for");

    /** Removing one of these would change where a message ends, or whom it is for. */
    private static final Set<String> NEVER_REMOVED = Set.of("content-length", "transfer-encoding", "host");

    record Refusal(HttpResponseStatus status, String why) {}

    private Messages() {}

    static HttpDecoderConfig limits() {
        return new HttpDecoderConfig()
                .setMaxInitialLineLength(16 << 10)
                .setMaxHeaderSize(64 << 10)
                .setMaxChunkSize(64 << 10);
    }

    /** Null if the request can be passed on. */
    static @Nullable Refusal check(HttpRequest request) {
        Throwable malformed = request.decoderResult().cause();
        if (malformed != null) {
            HttpResponseStatus status = switch (malformed) {
                case TooLongHttpLineException line -> HttpResponseStatus.REQUEST_URI_TOO_LONG;
                case TooLongHttpHeaderException headers -> HttpResponseStatus.REQUEST_HEADER_FIELDS_TOO_LARGE;
                default -> HttpResponseStatus.BAD_REQUEST;
            };
            return new Refusal(status, "the request is not HTTP/1.1: " + Text.describe(malformed));
        }
        if (request.protocolVersion().majorVersion() != 1) {
            return new Refusal(
                    HttpResponseStatus.HTTP_VERSION_NOT_SUPPORTED, "use HTTP/1.1, or start the proxy with --tcp");
        }
        if (request.method().equals(HttpMethod.CONNECT)) {
            return new Refusal(
                    HttpResponseStatus.NOT_IMPLEMENTED, "call this port as you would the service, not by CONNECT");
        }
        // The provider might find the end of any other body in a different place, and take the rest for a request.
        HttpHeaders headers = request.headers();
        if (headers.contains(TRANSFER_ENCODING)
                && (isOld(request)
                        || headers.contains(CONTENT_LENGTH)
                        || !String.join(",", headers.getAll(TRANSFER_ENCODING)).equalsIgnoreCase("chunked"))) {
            return new Refusal(
                    HttpResponseStatus.BAD_REQUEST, "a body has a Content-Length, or is chunked in HTTP/1.1");
        }
        return null;
    }

    static boolean isOld(HttpMessage message) {
        return message.protocolVersion().minorVersion() == 0;
    }

    static boolean hasBody(HttpRequest request) {
        return request.headers().contains(TRANSFER_ENCODING) || HttpUtil.getContentLength(request, 0L) > 0;
    }

    /** The protocol that the request asks for. HTTP/2 is ignored, since its later requests would pass by the balancer. */
    static @Nullable String upgradeOf(HttpRequest request) {
        String protocol = request.headers().get(UPGRADE);
        return protocol == null
                        || isOld(request)
                        || !request.headers().containsValue(CONNECTION, UPGRADE, true)
                        || protocol.matches("(?i)(.*,\\s*)?(h2|http/|tls/).*")
                ? null
                : protocol;
    }

    /** Removes the headers that are about one connection alone, and leaves an HTTP/1.1 message. */
    static void forNextHop(HttpMessage message, @Nullable String upgrade) {
        HttpHeaders headers = message.headers();
        if (headers.contains(CONNECTION)) {
            for (String options : headers.getAll(CONNECTION)) {
                for (String option : options.split(",", -1)) {
                    String name = option.strip().toLowerCase(Locale.ROOT);
                    if (!NEVER_REMOVED.contains(name)) {
                        headers.remove(name);
                    }
                }
            }
        }
        headers.remove(CONNECTION)
                .remove(KEEP_ALIVE)
                .remove(PROXY_CONNECTION)
                .remove(UPGRADE)
                .remove(HttpHeaderNames.TE);
        if (upgrade != null) {
            headers.set(CONNECTION, "Upgrade").set(UPGRADE, upgrade);
        }
        message.setProtocolVersion(HttpVersion.HTTP_1_1);
    }

    /** The Host stays the client's, so that a provider's redirects lead back through the proxy. */
    static void address(HttpRequest request, Endpoint to, InetSocketAddress client) {
        if (!request.headers().contains(HOST)) {
            request.headers().set(HOST, to.address());
        }
        if (!client.getAddress().isLoopbackAddress()) {
            List<String> hops = new ArrayList<>(request.headers().getAll(FORWARDED_FOR));
            hops.add(NetUtil.toAddressString(client.getAddress()));
            request.headers().set(FORWARDED_FOR, String.join(", ", hops));
        }
    }

    /** An answer of the proxy's own. */
    static FullHttpResponse error(HttpResponseStatus status, String why) {
        FullHttpResponse response = new DefaultFullHttpResponse(
                HttpVersion.HTTP_1_1, status, Unpooled.copiedBuffer("muster proxy: " + why + "\n", UTF_8));
        response.headers()
                .set(CONTENT_TYPE, "text/plain; charset=utf-8")
                .set("x-content-type-options", "nosniff")
                .setInt(CONTENT_LENGTH, response.content().readableBytes());
        return response;
    }
}
