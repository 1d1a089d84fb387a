package dev.muster.discovery.internal;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Host names and IP literals, handled without ever asking DNS. */
public final class Hosts {
    private static final String OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])";
    private static final Pattern IPV4 = Pattern.compile(OCTET + "(?:\\." + OCTET + "){3}");
    private static final Pattern IPV6 = Pattern.compile("([0-9A-Fa-f]*:[0-9A-Fa-f:.]+)(?:%[A-Za-z0-9._-]{1,32})?");
    private static final Pattern NAME = Pattern.compile("(?![0-9.]+$)[A-Za-z0-9_][A-Za-z0-9._-]{0,252}");

    private Hosts() {}

    public static String address(String host, int port) {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }

    /** The address that an IP literal stands for, less any zone; empty for other text. */
    public static Optional<InetAddress> literal(String host) {
        try {
            if (IPV4.matcher(host).matches()) {
                return Optional.of(InetAddress.getAllByName(host)[0]);
            }
            Matcher v6 = IPV6.matcher(host);
            return v6.matches() ? Optional.of(InetAddress.getAllByName("[" + v6.group(1) + "]")[0]) : Optional.empty();
        } catch (UnknownHostException e) {
            return Optional.empty();
        }
    }

    public static boolean isValid(String host) {
        return NAME.matcher(host).matches() || literal(host).isPresent();
    }

    public static boolean isLoopback(String host) {
        return literal(host).map(InetAddress::isLoopbackAddress).orElse(false);
    }

    public static boolean isWildcard(String host) {
        return literal(host).map(InetAddress::isAnyLocalAddress).orElse(false);
    }
}
