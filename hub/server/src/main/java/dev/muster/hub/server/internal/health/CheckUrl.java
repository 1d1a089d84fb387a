package dev.muster.hub.server.internal.health;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Hosts;
import java.net.URI;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A health URL as people write it, which {@link URI} often refuses. Neither its errors nor {@link #toString()} show the login or
 * the query.
 *
 * @param login {@code USER:PASSWORD} as it was written, or empty
 * @param target the path and the query, encoded for a request
 */
public record CheckUrl(boolean tls, String login, Endpoint server, String target) {
    private static final Pattern SCHEME = Pattern.compile("(?is)http(s?)://(.*)");
    private static final Pattern AFTER_LOGIN = Pattern.compile("(?s)([^/?#@]+?)(:[0-9]+)?([/?#].*)?");
    private static final Pattern ESCAPE = Pattern.compile("%(\\p{XDigit}{2})");
    private static final Pattern NEEDS_ESCAPE = Pattern.compile("%(?!\\p{XDigit}{2})|[^\\w%/?:@!$&'()*+,;=.~-]");

    /**
     * Reads a URL whose password may hold any character unescaped. Where an {@code @} could end the login or be part of the path,
     * the reading whose host is an IP address, {@code localhost} or {@code ownHost} is taken.
     *
     * @throws MalformedException if it is no URL, or that does not settle it
     */
    public static CheckUrl parse(String url, String ownHost) {
        Matcher scheme = SCHEME.matcher(url.strip());
        List<CheckUrl> readings = new ArrayList<>();
        if (scheme.matches()) {
            boolean tls = !scheme.group(1).isEmpty();
            String rest = scheme.group(2);
            read(tls, "", rest).ifPresent(readings::add);
            for (int at = rest.indexOf('@'); at >= 0; at = rest.indexOf('@', at + 1)) {
                String login = rest.substring(0, at);
                if (login.matches("(?s)[^/?#:]*(:.*)?")) {
                    read(tls, login, rest.substring(at + 1)).ifPresent(readings::add);
                }
            }
        }
        if (readings.isEmpty()) {
            throw new MalformedException("--check takes a URL such as http://127.0.0.1:8080/health");
        }
        return readings.stream()
                .filter(reading -> readings.size() == 1 || isEvident(reading.server.host(), ownHost))
                .findFirst()
                .orElseThrow(() -> new MalformedException("--check can be read in two ways: write / ? and # in its"
                        + " password as %2F %3F and %23, and @ in its path or query as %40"));
    }

    private static boolean isEvident(String host, String ownHost) {
        return host.equals(ownHost)
                || host.equals("localhost")
                || Hosts.literal(host).isPresent();
    }

    private static Optional<CheckUrl> read(boolean tls, String login, String afterLogin) {
        Matcher parts = AFTER_LOGIN.matcher(afterLogin);
        if (!parts.matches()) {
            return Optional.empty();
        }
        try {
            String port = parts.group(2) != null ? parts.group(2) : ":" + defaultPort(tls);
            String target = encode(parts.group(3) != null ? parts.group(3) : "");
            return Optional.of(new CheckUrl(
                    tls, login, Endpoint.parse(parts.group(1) + port), target.startsWith("/") ? target : "/" + target));
        } catch (MalformedException noHost) {
            return Optional.empty();
        }
    }

    private static int defaultPort(boolean tls) {
        return tls ? 443 : 80;
    }

    /** Drops the fragment, and escapes what a request line cannot hold. */
    private static String encode(String reference) {
        return NEEDS_ESCAPE
                .matcher(reference.replaceFirst("(?s)#.*", ""))
                .replaceAll(found -> HexFormat.of()
                        .withPrefix("%")
                        .withUpperCase()
                        .formatHex(found.group().getBytes(UTF_8)));
    }

    /** The value of the {@code Host} header. */
    String authority() {
        String address = Hosts.address(server.host().replaceFirst("%.*", ""), server.port());
        return server.port() == defaultPort(tls) ? address.substring(0, address.lastIndexOf(':')) : address;
    }

    /** The value of the {@code Authorization} header. A percent sign that starts no escape stands for itself. */
    Optional<String> authorization() {
        if (login.isEmpty()) {
            return Optional.empty();
        }
        String bytes = new String((login.contains(":") ? login : login + ":").getBytes(UTF_8), ISO_8859_1);
        String decoded = ESCAPE.matcher(bytes)
                .replaceAll(escape ->
                        Matcher.quoteReplacement(Character.toString(HexFormat.fromHexDigits(escape.group(1)))));
        return Optional.of("Basic " + Base64.getEncoder().encodeToString(decoded.getBytes(ISO_8859_1)));
    }

    /** Where a redirect leads, if that is on this server. */
    Optional<CheckUrl> follow(String location) {
        Matcher absolute = SCHEME.matcher(location.startsWith("//") ? scheme() + ":" + location : location);
        if (absolute.matches()) {
            return read(!absolute.group(1).isEmpty(), login, absolute.group(2))
                    .filter(next -> next.tls == tls && next.server.equals(server));
        }
        if (location.startsWith("?")) {
            return Optional.of(new CheckUrl(tls, login, server, path() + encode(location)));
        }
        try {
            URI next = URI.create("http://server" + target).resolve(encode(location));
            return "http".equals(next.getScheme()) && "server".equals(next.getHost())
                    ? read(tls, login, authority() + next.toString().substring("http://server".length()))
                            .map(found -> new CheckUrl(tls, login, server, found.target))
                    : Optional.empty();
        } catch (IllegalArgumentException noUrl) {
            return Optional.empty();
        }
    }

    private String scheme() {
        return tls ? "https" : "http";
    }

    private String path() {
        return target.replaceFirst("\\?.*", "");
    }

    @Override
    public String toString() {
        return scheme() + "://" + authority() + path();
    }
}
