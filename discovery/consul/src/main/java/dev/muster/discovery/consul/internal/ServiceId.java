package dev.muster.discovery.consul.internal;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.text.Text;
import java.util.HexFormat;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The id of a registration in Consul: {@code SERVICE~ID~NUMBER~NONCE}. Consul deregisters by this alone, so each lease has
 * its own, and can remove no other. Where an endpoint has several, readers take the one of the highest rank.
 */
record ServiceId(String service, String endpoint, Rank rank) {
    private static final Pattern FORM =
            Pattern.compile("([A-Za-z0-9._-]+)~((?:[A-Za-z0-9.:*_-]|%[0-9A-F]{2})++)~([0-9]{1,18})~([0-9a-f]{16})");

    /** A successor's number is above its predecessors'. The nonce settles a tie. */
    record Rank(long number, String nonce) {
        static final Rank LOWEST = new Rank(-1, "");

        boolean isAbove(Rank other) {
            return number != other.number ? number > other.number : nonce.compareTo(other.nonce) > 0;
        }
    }

    static ServiceId fresh(String service, String endpoint, long number) {
        return new ServiceId(
                service,
                endpoint,
                new Rank(number, HexFormat.of().toHexDigits(UUID.randomUUID().getLeastSignificantBits())));
    }

    /** Empty for a registration that is not Muster's. */
    static Optional<ServiceId> parse(String text) {
        Matcher parts = FORM.matcher(text);
        return parts.matches()
                ? Optional.of(new ServiceId(
                        requireNonNull(parts.group(1)),
                        Text.percentDecode(requireNonNull(parts.group(2))),
                        new Rank(Long.parseLong(parts.group(3)), requireNonNull(parts.group(4)))))
                : Optional.empty();
    }

    static String stem(String service, String endpoint) {
        return service + "~" + Text.percentEncode(endpoint).replace("%3A", ":") + "~";
    }

    /** What the ids of every lease of this endpoint start with. */
    String stem() {
        return stem(service, endpoint);
    }

    boolean isOf(String otherService, String otherEndpoint) {
        return service.equals(otherService) && endpoint.equals(otherEndpoint);
    }

    @Override
    public String toString() {
        return stem() + rank.number() + "~" + rank.nonce();
    }
}
