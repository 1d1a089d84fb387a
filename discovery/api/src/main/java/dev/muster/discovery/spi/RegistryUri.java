package dev.muster.discovery.spi;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.text.Text;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A registry's URI: {@code scheme://[userinfo@]host[:port],...[/path][?name=value&...]}. Unlike {@link java.net.URI} it
 * can have several hosts. Neither its errors nor {@link #toString()} show the user information or a parameter's value.
 */
public final class RegistryUri {
    private static final Pattern SHAPE = Pattern.compile(
            "([A-Za-z][A-Za-z0-9+.-]*):(?://(?:([^/?#]*)@)?([^/?#@]*)(/[^?#@\\p{javaWhitespace}]*)?)?(?:\\?([^#]*))?");
    private static final Pattern HOST = Pattern.compile("(?:\\[([^\\]:]*+:[^\\]]*+)]|([^:\\[\\]]+))(?::([0-9]{1,5}))?");
    private static final Pattern ENDS_LIKE_A_LOGIN = Pattern.compile("(?s).*@[^@/?#]++(?<!:)(?:[/?][^@]*+)?");
    private static final String ENCODE_THE_PASSWORD =
            "percent-encode each / ? # and @ of a password, and each @ of a parameter";

    private final String scheme;
    private final @Nullable String userInfo;
    private final List<Host> hosts;
    private final String path;
    private final Map<String, String> parameters = new LinkedHashMap<>();

    /** What reads as the parameters may be the end of a password that has a raw question mark. */
    private final boolean queryMayBeSecret;

    private record Host(String name, @Nullable Integer port) {
        static Host parse(String text) {
            Matcher parts = HOST.matcher(text);
            if (parts.matches()) {
                // RFC 6874 has the percent sign before an IPv6 zone encoded.
                String name = parts.group(1) != null
                        ? parts.group(1).replaceFirst("%25(?=.)", "%")
                        : requireNonNull(parts.group(2));
                Integer port = parts.group(3) == null ? null : Integer.valueOf(parts.group(3));
                if (Hosts.isValid(name) && (port == null || (port > 0 && port <= 65_535))) {
                    return new Host(Hosts.canonical(name), port);
                }
            }
            throw new MalformedException(
                    "each host of a registry URI is HOST, HOST:PORT or [IPV6]:PORT, with a port from 1 to 65535");
        }

        @Override
        public String toString() {
            return (name.contains(":") ? "[" + name + "]" : name) + (port == null ? "" : ":" + port);
        }
    }

    private RegistryUri(Matcher parts) {
        scheme = requireNonNull(parts.group(1)).toLowerCase(Locale.ROOT);
        userInfo = parts.group(2);
        String query = requireNonNullElse(parts.group(5), "");
        queryMayBeSecret = query.contains("@");
        boolean mayStartWithALogin = (userInfo + parts.group(3)).contains(":");
        for (String pair : split(query, "&")) {
            int equals = pair.indexOf('=');
            String name = pair.substring(0, Math.max(0, equals));
            // Paths and callers' names often have an at sign. In any other parameter it is likelier to end a
            // password.
            if (mayStartWithALogin
                    && !pair.matches("(?s)(?:[a-z_]*_file=[./]|name=).*")
                    && ENDS_LIKE_A_LOGIN.matcher(pair).matches()) {
                throw new MalformedException("the registry URI has an @ after its ?: " + ENCODE_THE_PASSWORD);
            }
            if (name.isEmpty()) {
                throw new MalformedException("each parameter of a registry URI is NAME=VALUE");
            }
            if (parameters.put(name, Text.percentDecode(pair.substring(equals + 1))) != null) {
                throw new MalformedException("the registry URI repeats the parameter " + shown(name));
            }
        }
        hosts = split(parts.group(3), ",").stream().map(Host::parse).toList();
        path = requireNonNullElse(parts.group(4), "").replaceFirst("/+\\z", "");
    }

    /**
     * Checks the shape only: what a scheme allows is for its provider to say.
     *
     * @throws MalformedException if the text has another shape
     */
    public static RegistryUri parse(String uri) {
        Matcher parts = SHAPE.matcher(uri.strip());
        if (!parts.matches()) {
            throw new MalformedException("a registry URI looks like hub://HOST:PORT or memory:"
                    + (uri.contains("@") ? " (" + ENCODE_THE_PASSWORD + ")" : ""));
        }
        return new RegistryUri(parts);
    }

    private String shown(String parameter) {
        return queryMayBeSecret ? "(not shown, as it may be part of a password)" : Text.quote(parameter);
    }

    private static List<String> split(@Nullable String text, String separator) {
        return text == null || text.isEmpty() ? List.of() : List.of(text.split(separator, -1));
    }

    /** The scheme, in lower case. */
    public String scheme() {
        return scheme;
    }

    /** What stands before the {@code @}, still percent-encoded. */
    public Optional<String> userInfo() {
        return Optional.ofNullable(userInfo);
    }

    /** The hosts in canonical form and in their written order, with {@code defaultPort} for those that name none. */
    public List<Endpoint> hosts(int defaultPort) {
        return hosts.stream()
                .map(host -> Endpoint.of(host.name(), requireNonNullElse(host.port(), defaultPort)))
                .toList();
    }

    /** The path with its leading slash, or the empty string. */
    public String path() {
        return path;
    }

    /** The parameters, percent-decoded. Refuses any but the {@code known}, so that none is silently ignored. */
    public Map<String, String> parameters(String... known) {
        for (String name : parameters.keySet()) {
            if (!List.of(known).contains(name)) {
                throw new MalformedException("unknown parameter " + shown(name) + " in the registry URI: " + scheme
                        + " takes " + (known.length == 0 ? "none" : String.join(", ", known)));
            }
        }
        return Collections.unmodifiableMap(parameters);
    }

    @Override
    public String toString() {
        String authority = hosts.stream().map(Host::toString).collect(Collectors.joining(","));
        return scheme + ":" + (hosts.isEmpty() && path.isEmpty() ? "" : "//" + authority) + path;
    }
}
