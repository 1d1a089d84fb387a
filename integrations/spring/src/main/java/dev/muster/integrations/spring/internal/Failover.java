package dev.muster.integrations.spring.internal;

import static java.util.Objects.requireNonNullElseGet;

import dev.muster.discovery.Endpoint;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** One request's tries. The request goes on to another instance only if it was never sent to the last. */
final class Failover {
    private static final int MAX_TRIES = 8;
    private static final int PROBE_TIMEOUT_MILLIS = 1000;
    private static final Set<String> SAFE_METHODS = Set.of("GET", "HEAD", "OPTIONS");

    /** A blocking client has no Reactor context to carry it to the load balancer. */
    private static final ThreadLocal<@Nullable Failover> OF_THREAD = new ThreadLocal<>();

    private final Set<String> tried = ConcurrentHashMap.newKeySet();
    private volatile @Nullable Instance last;

    /** One blocking try. It chooses its instance on the calling thread, or tells {@link Failover#chose}. */
    interface Try<T> {
        T run(Failover failover) throws IOException;
    }

    static <T> T send(String method, Try<T> attempt) throws IOException {
        Failover outer = OF_THREAD.get();
        Failover failover = new Failover();
        OF_THREAD.set(failover);
        try {
            while (true) {
                try {
                    return attempt.run(failover);
                } catch (IOException | RuntimeException failure) {
                    if (!failover.mayGoOn(method, failure)) {
                        throw failure;
                    }
                }
            }
        } finally {
            if (outer == null) {
                OF_THREAD.remove();
            } else {
                OF_THREAD.set(outer);
            }
        }
    }

    /** Subscribes to {@code attempt} once for each try. */
    static <T> Mono<T> send(String method, Mono<T> attempt) {
        return Mono.defer(() -> {
            Failover failover = new Failover();
            return failover.tries(method, attempt).contextWrite(failover::addTo);
        });
    }

    private <T> Mono<T> tries(String method, Mono<T> attempt) {
        return attempt.onErrorResume(
                ConnectFailures::isOne,
                failure -> Mono.fromSupplier(() -> mayGoOn(method, failure))
                        .subscribeOn(Schedulers.boundedElastic())
                        .flatMap(goOn -> goOn ? tries(method, attempt) : Mono.error(failure)));
    }

    static Failover ofThisThread() {
        return requireNonNullElseGet(OF_THREAD.get(), Failover::new);
    }

    static Failover in(ContextView context) {
        return context.<Failover>getOrEmpty(Failover.class).orElseGet(Failover::new);
    }

    Context addTo(Context context) {
        return context.put(Failover.class, this);
    }

    /** Null for an instance that is not Muster's. */
    void chose(@Nullable Instance instance) {
        last = instance;
    }

    void avoid(Instance instance) {
        tried.add(instance.getInstanceId());
    }

    /** The ids of the instances that have failed this request. */
    Set<String> tried() {
        return tried;
    }

    /** May block. */
    private boolean mayGoOn(String method, Throwable failure) {
        Instance failed = last;
        last = null;
        return failed != null
                && ConnectFailures.isOne(failure)
                && tried.add(failed.getInstanceId())
                && tried.size() < MAX_TRIES
                && failed.service().view().endpoints().stream()
                        .anyMatch(other -> other.port() > 0 && other.weight() > 0 && !tried.contains(other.id()))
                && (SAFE_METHODS.contains(method)
                        || (!ConnectFailures.followsASentTry(failure) && !accepts(failed.endpoint())));
    }

    /**
     * A client that follows redirects fails in the same way if the instance ran the request and named a place that is down.
     * The instance itself then still accepts connections.
     */
    private static boolean accepts(Endpoint endpoint) {
        try (Socket probe = new Socket(Proxy.NO_PROXY)) {
            probe.connect(new InetSocketAddress(endpoint.host(), endpoint.port()), PROBE_TIMEOUT_MILLIS);
            return true;
        } catch (IOException unreachable) {
            return false;
        }
    }
}
