package dev.muster.hub.server.internal.http;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.config.ListenerConfig;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.AsciiString;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Keeps web pages away from a listener that trusts its own machine. A browser there lets a page reach loopback in two ways. The
 * page's own name can be made to resolve to it (DNS rebinding), which shows in {@code Host}. Or the page sends a form or loads an
 * image across sites, which shows in {@code Origin} or {@code Sec-Fetch-Site}. A page can forge none of these.
 */
final class BrowserGuard {
    private static final CharSequence FETCH_SITE = AsciiString.cached("sec-fetch-site");
    private static final CharSequence FETCH_DESTINATION = AsciiString.cached("sec-fetch-dest");
    private static final Pattern UPSTREAM_NAME = Pattern.compile("[A-Za-z0-9_-]+");

    private final boolean enabled;
    private final boolean isTls;
    private final Set<String> allowed;

    /** With TLS, a rebound name fails to match the certificate. */
    BrowserGuard(Settings settings, ListenerConfig listener) {
        enabled = Hosts.isLoopback(listener.address()) && !listener.isTls() && !settings.get(Setting.INSECURE);
        isTls = listener.isTls();
        allowed = settings.get(Setting.ALLOWED_HOSTS);
    }

    /** Throws the 400 to answer. A request with no {@code Host}, such as a load balancer's check, is not a browser's. */
    void check(HttpRequest request, String path) {
        if (!enabled) {
            return;
        }
        HttpHeaders headers = request.headers();
        String authority = headers.get(HttpHeaderNames.HOST);
        if (authority != null && !namesAnUpstreamBlock(request, authority)) {
            String host = hostOf(authority);
            if (!isAllowedName(host) && Hosts.literal(host).isEmpty()) {
                throw refusal("this hub does not answer to the host " + Text.quote(authority));
            }
        }
        String origin = headers.get(HttpHeaderNames.ORIGIN);
        if (origin != null) {
            if (!isOwn(origin, authority) && !isForDashboardFile(request, path)) {
                throw refusal("this hub does not answer web pages from " + Text.quote(origin));
            }
        } else if ("cross-site".equals(headers.get(FETCH_SITE)) && !"document".equals(headers.get(FETCH_DESTINATION))) {
            // Following a link is let through. An image or a frame could hold a watch open unseen.
            throw new MalformedException("a page of another site may link to this hub, but not load from it");
        }
    }

    /**
     * Throws the 400 to answer, unless a request to set a rule comes from no page or from the hub's own. This holds on every listener,
     * since a browser's place in the network, or its certificate, may be all the right that it needs.
     *
     * @param hasToken whether it has a token, which a page that has only rebound its name cannot know
     */
    void checkOperator(HttpRequest request, boolean hasToken) {
        String origin = request.headers().get(HttpHeaderNames.ORIGIN);
        String site = request.headers().get(FETCH_SITE);
        if (origin == null && site == null) {
            return;
        }
        String page = origin == null ? "" : origin.replaceFirst("^https?://", "");
        String host = hostOf(page);
        boolean isSameOrigin = site != null
                ? site.equals("same-origin")
                : page.equals(request.headers().get(HttpHeaderNames.HOST)) || allowed.contains(host);
        if (!isSameOrigin || origin == null) {
            throw new MalformedException("a page of another site may not set rules");
        }
        if (!hasToken && !isTls && !isAllowedName(host) && Hosts.literal(host).isEmpty()) {
            throw refusal("a page from " + Text.quote(origin) + " may not set rules");
        }
    }

    /**
     * By default nginx speaks HTTP/1.0, which no browser does, and sends the name of its upstream block as the host. It may pass on a
     * page's own name instead, but a name that a site can own has a dot.
     */
    private static boolean namesAnUpstreamBlock(HttpRequest request, String authority) {
        return request.protocolVersion().equals(HttpVersion.HTTP_1_0)
                && UPSTREAM_NAME.matcher(authority).matches();
    }

    /** A browser sends an origin for the dashboard's script, which differs from the host behind a proxy. The file is no secret. */
    private static boolean isForDashboardFile(HttpRequest request, String path) {
        return request.method().equals(HttpMethod.GET) && path.startsWith(Wire.UI + "/");
    }

    /** Any site can be served from an IP address, so as an origin only loopback and the hub's own count. */
    private boolean isOwn(String origin, @Nullable String authority) {
        int scheme = origin.indexOf("://");
        if (scheme < 0) {
            return false;
        }
        String page = origin.substring(scheme + 3);
        return page.equals(authority) || isAllowedName(hostOf(page)) || Hosts.isLoopback(hostOf(page));
    }

    private boolean isAllowedName(String host) {
        return host.equals("localhost") || allowed.contains(host);
    }

    /** Drops the port, and the brackets of an IPv6 address. What is not {@code HOST[:PORT]} comes out as no valid host. */
    private static String hostOf(String authority) {
        int digits = authority.length();
        while (digits > 0 && authority.charAt(digits - 1) >= '0' && authority.charAt(digits - 1) <= '9') {
            digits--;
        }
        String host = authority.startsWith(":", digits - 1) ? authority.substring(0, digits - 1) : authority;
        boolean bracketed = host.startsWith("[") && host.endsWith("]");
        if (bracketed != host.contains(":")) {
            return "";
        }
        return Hosts.withoutDot(bracketed ? host.substring(1, host.length() - 1) : host)
                .toLowerCase(Locale.ROOT);
    }

    private static MalformedException refusal(String problem) {
        return new MalformedException(problem + ": if that name is yours, add it to --allowed-hosts (allowed_hosts)");
    }
}
