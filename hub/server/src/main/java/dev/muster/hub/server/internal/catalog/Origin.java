package dev.muster.hub.server.internal.catalog;

import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where a registration came from, if that was a frontend, and what the frontend keeps of it. Immutable. */
public final class Origin extends Encodable<Origin> {
    private final String protocol;
    private final String key;
    private final @Nullable CheckFailure failure;
    private final @Nullable String ip;
    private final String details;

    /**
     * @param key what its own protocol finds it by, within a namespace
     * @param failure why it is not to be listed; null if it is
     * @param ip its address, if its host is a name and the registrant gave one as well
     * @param details JSON text that only its own frontend reads
     */
    public Origin(String protocol, String key, @Nullable CheckFailure failure, @Nullable String ip, String details) {
        this.protocol = protocol;
        this.key = key;
        this.failure = failure;
        this.ip = ip;
        this.details = details;
    }

    public String protocol() {
        return protocol;
    }

    public String key() {
        return key;
    }

    public Optional<CheckFailure> failure() {
        return Optional.ofNullable(failure);
    }

    public Optional<String> ip() {
        return Optional.ofNullable(ip);
    }

    public String details() {
        return details;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Origin that
                && protocol.equals(that.protocol)
                && key.equals(that.key)
                && Objects.equals(failure, that.failure)
                && Objects.equals(ip, that.ip)
                && details.equals(that.details);
    }

    @Override
    public int hashCode() {
        return key.hashCode();
    }
}
