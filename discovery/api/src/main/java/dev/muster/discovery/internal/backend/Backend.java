package dev.muster.discovery.internal.backend;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Registry;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;

/**
 * What differs from one outside registry to the next. {@link BackendRegistry} makes a {@link Registry} of it. The input
 * has been checked, each call is bounded, and a failure is a {@link RegistryException}.
 */
public interface Backend extends AutoCloseable {
    /** A Hold gives up on a renewal by interrupting it. One that had waited this long casts doubt on its connection. */
    Duration SUSPECT_AFTER = Duration.ofMillis(40);

    /** The largest answer that is taken from a server. */
    int MAX_ANSWER_BYTES = 256 << 20;

    /** Receives one service's endpoints from a {@link Watch}. */
    interface Sink {
        /** The whole service, whether or not it has changed. */
        void accept(Update update);

        /** A change since the last call, in the same generation. */
        void changed(long revision, Collection<Endpoint> put, Collection<String> removed);
    }

    /** Follows one service in steps, which run one at a time. No thread waits for it between them. */
    interface Watch {
        /**
         * Does what is due, and returns the time until the next step. The first step gives the sink the whole service. A
         * step that throws is the last.
         */
        Duration step();

        void close();
    }

    /** A new lease that lists nothing yet. With {@code ifAbsent} it may be empty, if the id is seen to be taken. */
    Optional<Lease> draft(String service, Endpoint endpoint, Duration ttl, boolean ifAbsent);

    /** Lists a drafted lease. False if {@code ifAbsent} and the id is taken. */
    boolean put(Lease lease, boolean ifAbsent);

    /** False if the lease has ended or been replaced. */
    boolean renew(Lease lease);

    /** As {@link #renew}, and stores the lease's endpoint in place of the one that its token had. */
    boolean update(Lease lease);

    /** Ends a lease for good, so that a {@link #put} of it that is still on its way lists nothing. */
    void remove(Lease lease);

    Update read(String service);

    /** Does no I/O. The watch calls {@code sink} one call at a time, and {@code wake} to have a step run early. */
    Watch follow(String service, Sink sink, Runnable wake);

    /** Names that may have an endpoint, valid or not. */
    Collection<String> candidates();

    @Override
    void close();
}
