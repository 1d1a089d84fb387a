package dev.muster.integrations.spring.internal;

import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Optional;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.DefaultResponse;
import org.springframework.cloud.client.loadbalancer.EmptyResponse;
import org.springframework.cloud.client.loadbalancer.Request;
import org.springframework.cloud.client.loadbalancer.Response;
import org.springframework.cloud.loadbalancer.core.ReactorServiceInstanceLoadBalancer;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** Opens a pick of whichever instance another load balancer chooses, and asks again if that one has just left or has no address. */
final class PickingLoadBalancer implements ReactorServiceInstanceLoadBalancer {
    private static final int MAX_TRIES = 8;

    private final ReactorServiceInstanceLoadBalancer chooser;

    PickingLoadBalancer(ReactorServiceInstanceLoadBalancer chooser) {
        this.chooser = chooser;
    }

    @Override
    @SuppressWarnings("rawtypes") // Spring's signature.
    public Mono<Response<ServiceInstance>> choose(Request request) {
        return Mono.deferContextual(context -> attempt(request, context, 0));
    }

    private Mono<Response<ServiceInstance>> attempt(Request<?> request, ContextView context, int tries) {
        if (tries == MAX_TRIES) {
            return Mono.just(new EmptyResponse());
        }
        return chooser.choose(request).flatMap(response -> {
            if (!(response.getServer() instanceof Instance listed)) {
                return Mono.just(response);
            }
            return uriHost(listed)
                    .map(listed::choose)
                    .onErrorResume(UnknownHostException.class, uncallable -> {
                        listed.reportUnreachable();
                        return tries + 1 < MAX_TRIES
                                ? Mono.just(Optional.empty())
                                : Mono.error(new IllegalStateException(
                                        "cannot call " + listed + ": " + uncallable.getMessage(), uncallable));
                    })
                    .flatMap(chosen -> chosen.isPresent()
                            ? answer(chosen.get(), context)
                            // The pause lets a View that is in the middle of a change show its new list.
                            : Mono.delay(Duration.ofMillis((long) tries * tries))
                                    .flatMap(tick -> attempt(request, context, tries + 1)));
        });
    }

    private static Mono<String> uriHost(Instance listed) {
        Mono<String> host = Mono.fromCallable(() -> UriHosts.of(listed.getHost(), listed.isSecure()));
        return Instance.needsLookup(listed) ? host.subscribeOn(Schedulers.boundedElastic()) : host;
    }

    private static Mono<Response<ServiceInstance>> answer(Instance chosen, ContextView context) {
        Instance.pickOf(chosen).ifPresent(pick -> RequestPicks.adopt(context, pick));
        return Mono.just(new DefaultResponse(chosen));
    }
}
