package dev.muster.hub.server.internal.http;

import dev.muster.hub.server.Caller;
import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.limits.Client;
import java.net.InetAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Who sends the requests on one connection.
 *
 * @param authorization the header of the latest request
 * @param client whom the limits count those requests against
 */
record Sender(
        Access access,
        InetAddress address,
        Caller caller,
        @Nullable String authorization,
        Client client) {
    static Sender of(Access access, InetAddress address, Caller caller, @Nullable String authorization) {
        return new Sender(
                access, address, caller, authorization, new Client(access.principal(authorization, caller), address));
    }

    Sender withAuthorization(@Nullable String header) {
        return Objects.equals(header, authorization) ? this : of(access, address, caller, header);
    }

    /** Leaves the token out. */
    @Override
    public String toString() {
        return "Sender[" + address + "]";
    }
}
