package dev.muster.hub.protocol.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.text.Text;
import java.util.Map;

/** The names and addresses of a cluster's members, as people write them. */
public final class Members {
    public static final int MAX = 9;

    private Members() {}

    public static String checkName(String name) {
        if (!name.matches("[A-Za-z0-9][A-Za-z0-9._-]{0,62}")) {
            throw new MalformedException("the member's name " + Text.quote(Text.withoutSecrets(name))
                    + " must be 1 to 63 of A-Z a-z 0-9 . _ -, and begin with a letter or a digit");
        }
        return name;
    }

    public static Endpoint parseAddress(String text) {
        Endpoint address = Endpoint.parse(text);
        if (address.port() == 0 || Hosts.isWildcard(address.host())) {
            throw new MalformedException(Text.quote(text) + " is no address at which other members could reach a hub");
        }
        return address;
    }

    /** Reads {@code NAME=HOST:PORT}. */
    public static Map.Entry<String, Endpoint> parse(String text) {
        String[] parts = text.split("=", 2);
        if (parts.length < 2) {
            throw new MalformedException(
                    "write the member " + Text.quote(Text.withoutSecrets(text)) + " as NAME=HOST:PORT");
        }
        return Map.entry(checkName(parts[0].strip()), parseAddress(parts[1].strip()));
    }
}
