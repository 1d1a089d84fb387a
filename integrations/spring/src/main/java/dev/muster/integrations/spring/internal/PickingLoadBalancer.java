package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Pick;
import java.net.UnknownHostException;
import java.time.Duration;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.DefaultResponse;
import org.springframework.cloud.client.loadbalancer.EmptyResponse;
import org.springframework.cloud.client.loadbalancer.Request;
import org.springframework.cloud.client.loadbalancer.Response;
import org.springframework.cloud.loadbalancer.core.ReactorServiceInstanceLoadBalancer;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** Holds a pick of whichever instance another load balancer chooses, and asks again if that one has just left or has no address. */
final class PickingLoadBalancer implements ReactorServiceInstanceLoadBalancer {
    private static final int MAX_TRIES = 8;

    private final ReactorServiceInstanceLoadBalancer chooser;

    PickingLoadBalancer(ReactorServiceInstanceLoadBalancer chooser) {
        this.chooser = chooser;
    }

    @Override
    @SuppressWarnings("rawtypes") // Spring's signature.
    public Mono<Response<ServiceInstance>> choose(Request request) {
        Failover ofThisThread = Failover.ofThisThread();
        return Mono.deferContextual(context -> {
            Failover failover = context.<Failover>getOrEmpty(Failover.class).orElse(ofThisThread);
            return attempt(request, context, failover, 0).contextWrite(failover::addTo);
        });
    }

    private Mono<Response<ServiceInstance>> attempt(
            Request<?> request, ContextView context, Failover failover, int tries) {
        if (tries == MAX_TRIES) {
            return Mono.just(new EmptyResponse());
        }
        // The pause lets a View that is in the middle of a change show its new list.
        Mono<Response<ServiceInstance>> again = Mono.defer(() -> Mono.delay(Duration.ofMillis((long) tries * tries))
                .flatMap(tick -> attempt(request, context, failover, tries + 1)));
        return chooser.choose(request).flatMap(response -> {
            if (!(response.getServer() instanceof Instance listed)) {
                failover.chose(null);
                return Mono.just(response);
            }
            return Mono.justOrEmpty(listed.withPick())
                    .flatMap(picked -> withUriHost(picked, failover, tries + 1 == MAX_TRIES))
                    .<Response<ServiceInstance>>map(chosen -> {
                        failover.chose(chosen);
                        Instance.pickOf(chosen).ifPresent(pick -> RequestPicks.adopt(context, pick));
                        return new DefaultResponse(chosen);
                    })
                    .switchIfEmpty(again);
        });
    }

    /** Empty if the instance cannot be called, or has left during the lookup of its host. */
    private static Mono<Instance> withUriHost(Instance picked, Failover failover, boolean isLastTry) {
        SharedPick pick = Instance.pickOf(picked).orElseThrow();
        Mono<String> host = Mono.fromCallable(() -> UriHosts.of(picked.getHost(), picked.isSecure()));
        if (Instance.needsLookup(picked)) {
            host = host.subscribeOn(Schedulers.boundedElastic()).filter(found -> pick.holdUntilUsed());
        }
        return host.map(picked::withHost).onErrorResume(UnknownHostException.class, uncallable -> {
            failover.avoid(picked);
            pick.report(Pick::reportUnreachable);
            pick.dispose();
            return isLastTry
                    ? Mono.error(new IllegalStateException(
                            "cannot call " + picked + ": " + uncallable.getMessage(), uncallable))
                    : Mono.empty();
        });
    }
}
