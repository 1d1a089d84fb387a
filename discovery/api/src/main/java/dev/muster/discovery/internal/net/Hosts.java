package dev.muster.discovery.internal.net;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import java.net.IDN;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The one parser of host names and IP literals, and their canonical form. Nothing here asks DNS. */
public final class Hosts {
    private static final int MAX_NAME_LENGTH = 253;
    private static final Pattern IPV6 = Pattern.compile("([0-9A-Fa-f]*:[0-9A-Fa-f:.]+)(?:%[A-Za-z0-9._-]{1,32})?");
    private static final Pattern ZERO_GROUPS = Pattern.compile("(?:^|:)0(?::0)+(?::|$)");

    /** The names that may be read from a registry, which are more than may be registered. */
    private static final Pattern READABLE_NAME = Pattern.compile("(?![0-9.]+$)[a-z0-9_][a-z0-9._-]{0,252}");

    private static final Pattern LABEL = Pattern.compile("(?!-)[a-z0-9_-]{1,63}(?<!-)");

    /** Resolvers read a name whose labels are all such numbers as an IPv4 address. */
    private static final Pattern NUMBER = Pattern.compile("[0-9]+|0x[0-9a-f]*");

    /** The JDK's IDNA maps these to other letters, and so would name another host than DNS does. */
    private static final Pattern IDNA_DEVIATION = Pattern.compile("[\\u00df\\u1e9e\\u03c2\\u200c\\u200d]");

    private Hosts() {}

    public static String address(String host, int port) {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }

    /**
     * A name in lower-case ASCII, or an IP address as RFC 5952 writes it. A trailing dot stays, since it tells the resolver
     * to skip its search list.
     *
     * @throws MalformedException if the text is no host
     */
    public static String canonical(String host) {
        String canonical = canonicalOrNull(host);
        if (canonical == null) {
            throw noHost(host);
        }
        return canonical;
    }

    /** As {@link #canonical}, but it also refuses a name that DNS cannot hold. */
    public static String check(String host) {
        String canonical = canonical(host);
        if (!fitsDns(canonical)) {
            throw noHost(host);
        }
        return canonical;
    }

    public static boolean isValid(String host) {
        String canonical = canonicalOrNull(host);
        return canonical != null && fitsDns(canonical);
    }

    private static boolean fitsDns(String canonical) {
        if (literal(canonical).isPresent()) {
            return true;
        }
        boolean onlyNumbers = true;
        for (String label : withoutDot(canonical).split("\\.", -1)) {
            if (!LABEL.matcher(label).matches()) {
                return false;
            }
            onlyNumbers &= NUMBER.matcher(label).matches();
        }
        return !onlyNumbers;
    }

    /** The name or address that the host's certificate lists: canonical, with no trailing dot and no zone. */
    public static String certificateName(String host) {
        return withoutDot(canonical(host)).replaceFirst("%.*", "");
    }

    /** The same host without the dot that marks a name as complete. */
    public static String withoutDot(String host) {
        return host.endsWith(".") && !host.contains(":") ? host.substring(0, host.length() - 1) : host;
    }

    /** As {@link #address}, but the same whether or not a name has its trailing dot. */
    public static String addressWithoutDot(String host, int port) {
        return address(withoutDot(host), port);
    }

    /** The address that an IP literal stands for, less any zone; empty for other text. */
    public static Optional<InetAddress> literal(String host) {
        try {
            byte[] v4 = octets(host);
            if (v4 != null) {
                return Optional.of(InetAddress.getByAddress(v4));
            }
            if (host.indexOf(':') < 0) {
                return Optional.empty();
            }
            Matcher v6 = IPV6.matcher(host);
            return v6.matches() ? Optional.of(InetAddress.getAllByName("[" + v6.group(1) + "]")[0]) : Optional.empty();
        } catch (UnknownHostException e) {
            return Optional.empty();
        }
    }

    public static boolean isLoopback(String host) {
        return literal(host).map(InetAddress::isLoopbackAddress).orElse(false);
    }

    public static boolean isWildcard(String host) {
        return literal(host).map(InetAddress::isAnyLocalAddress).orElse(false);
    }

    private static @Nullable String canonicalOrNull(String host) {
        if (octets(host) != null) {
            return host;
        }
        if (host.indexOf(':') >= 0) {
            String zone = host.contains("%") ? host.substring(host.indexOf('%')) : "";
            return literal(host)
                    .map(ip -> ip instanceof Inet4Address ? ip.getHostAddress() : shortest(ip) + zone)
                    .orElse(null);
        }
        String name = toAscii(host).toLowerCase(Locale.ROOT);
        if (!READABLE_NAME.matcher(name).matches()) {
            return null;
        }
        // The hosts file, which is where localhost is found, has no names with a trailing dot.
        return name.equals("localhost.") ? "localhost" : name;
    }

    /** The name unchanged if it has no ASCII form. */
    private static String toAscii(String name) {
        if (name.length() > MAX_NAME_LENGTH
                || name.chars().allMatch(c -> c < 128)
                || IDNA_DEVIATION.matcher(name).find()) {
            return name;
        }
        try {
            return IDN.toASCII(name);
        } catch (IllegalArgumentException e) {
            return name;
        }
    }

    /** Replaces the longest run of zero groups, or the first of several as long, with two colons. */
    private static String shortest(InetAddress v6) {
        StringJoiner groups = new StringJoiner(":");
        for (ByteBuffer bytes = ByteBuffer.wrap(v6.getAddress()); bytes.hasRemaining(); ) {
            groups.add(Integer.toHexString(bytes.getChar()));
        }
        String full = groups.toString();
        return ZERO_GROUPS
                .matcher(full)
                .results()
                .min(Comparator.comparingInt((MatchResult run) ->
                                -run.group().replace(":", "").length())
                        .thenComparingInt(MatchResult::start))
                .map(run -> full.substring(0, run.start()) + "::" + full.substring(run.end()))
                .orElse(full);
    }

    /** Null unless it is four decimal octets. A leading zero is refused, since some read it as octal. */
    private static byte @Nullable [] octets(String host) {
        byte[] octets = new byte[4];
        int index = 0;
        int value = -1;
        for (int i = 0; i < host.length(); i++) {
            char c = host.charAt(i);
            if (c == '.' && value >= 0 && index < 3) {
                index++;
                value = -1;
            } else if (c >= '0' && c <= '9' && value != 0 && (value = Math.max(value, 0) * 10 + c - '0') <= 255) {
                octets[index] = (byte) value;
            } else {
                return null;
            }
        }
        return index == 3 && value >= 0 ? octets : null;
    }

    private static MalformedException noHost(String host) {
        return new MalformedException("host " + Text.quote(Text.withoutSecrets(host))
                + " must be a host name or an IP address, with no scheme, port or brackets");
    }
}
