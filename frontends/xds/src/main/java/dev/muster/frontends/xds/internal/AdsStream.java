package dev.muster.frontends.xds.internal;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Any;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.frontend.FrontendHub;
import dev.muster.hub.server.internal.limits.Client;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import io.netty.util.concurrent.EventExecutor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client's stream: it takes the requests, and sends what has changed. All of its state is used only on its loop. */
final class AdsStream implements XdsSession.Stream {
    private static final Logger LOG = LoggerFactory.getLogger(AdsStream.class);
    private static final Duration FIRST_REQUEST_WITHIN = Duration.ofSeconds(10);

    private final FrontendHub hub;
    private final Resources resources;
    private final EventExecutor loop;
    private final ServerCall<DiscoveryRequest, DiscoveryResponse> call;
    private final XdsClient client;
    private final Consumer<AdsStream> onEnd;
    private final Deadline firstRequest = Deadline.after(FIRST_REQUEST_WITHIN);
    private final Map<ResourceType, Subscription> subscriptions = new EnumMap<>(ResourceType.class);
    private final Set<String> namespaces = new HashSet<>();
    private final AtomicBoolean reviewing = new AtomicBoolean();

    /** The names under which it has subscribed to each service's assignment. */
    private Map<ServiceKey, List<String>> assignments = Map.of();

    /** The services whose assignments may differ from what it was sent. */
    private final Set<ServiceKey> stale = new LinkedHashSet<>();

    private @Nullable XdsSession session;
    private @Nullable Client counted;
    private @Nullable List<String> clustersSent;
    private long addressesVersion;
    private boolean sentHeaders;
    private boolean ended;

    AdsStream(
            FrontendHub hub,
            Resources resources,
            EventExecutor loop,
            ServerCall<DiscoveryRequest, DiscoveryResponse> call,
            XdsClient client,
            Consumer<AdsStream> onEnd) {
        this.hub = hub;
        this.resources = resources;
        this.loop = loop;
        this.call = call;
        this.client = client;
        this.onEnd = onEnd;
    }

    ServerCall.Listener<DiscoveryRequest> start() {
        later(() -> {
            countAs(client.share());
            call.request(1);
        });
        return new ServerCall.Listener<>() {
            @Override
            public void onMessage(DiscoveryRequest request) {
                later(() -> take(request));
            }

            @Override
            public void onReady() {
                later(AdsStream.this::send);
            }

            @Override
            public void onHalfClose() {
                later(() -> {
                    Optional.ofNullable(session).ifPresent(XdsSession::goodbye);
                    close(Status.OK);
                });
            }

            @Override
            public void onCancel() {
                later(() -> end(false));
            }
        };
    }

    private void countAs(Client share) {
        uncount();
        hub.limits().watches.acquire(share, 1);
        counted = share;
    }

    private void uncount() {
        if (counted != null) {
            hub.limits().watches.release(counted, 1);
            counted = null;
        }
    }

    @Override
    public void later(Runnable step) {
        try {
            loop.execute(() -> run(step));
        } catch (RejectedExecutionException stopped) {
            LOG.debug("The frontend has stopped", stopped);
        }
    }

    private void run(Runnable step) {
        try {
            if (!ended) {
                step.run();
            }
        } catch (RuntimeException failure) {
            close(statusOf(failure));
        }
    }

    private static Status statusOf(RuntimeException failure) {
        Status status = switch (failure) {
            case MalformedException bad -> Status.INVALID_ARGUMENT;
            case HubException refusal when Wire.hasReason(refusal, Wire.REASON_FORBIDDEN) -> Status.PERMISSION_DENIED;
            case HubException refusal when refusal.code() == ErrorCode.UNAUTHORIZED -> Status.UNAUTHENTICATED;
            case HubException refusal when Wire.hasReason(refusal, Wire.REASON_LIMIT) -> Status.RESOURCE_EXHAUSTED;
            case HubException refusal -> Status.UNAVAILABLE;
            default -> {
                LOG.error("An xDS stream crashed", failure);
                yield Status.INTERNAL;
            }
        };
        return status.withDescription(Text.describe(failure));
    }

    private void take(DiscoveryRequest request) {
        if (session == null) {
            client.introduce(request.getNode());
            client.checkIsKnown();
            hub.reads().checkServing();
            countAs(client.share());
            session = new XdsSession(
                    hub,
                    Subscription.sessionIn(request.getVersionInfo()).orElseGet(UUID::randomUUID),
                    client,
                    loop,
                    this);
            session.connect();
        }
        if (request.getResourceNamesCount() > hub.limits().sessionServices.value()) {
            throw hub.limits().sessionServices.refusal(ErrorCode.UNAVAILABLE, "one stream asks for too many resources");
        }
        ResourceType.of(request.getTypeUrl()).ifPresent(type -> subscribe(type, request));
        send();
        call.request(1);
    }

    private void subscribe(ResourceType type, DiscoveryRequest request) {
        Subscription subscription = subscriptions.computeIfAbsent(type, Subscription::new);
        Set<String> before = subscription.names();
        subscription.take(request);
        if (type == ResourceType.ASSIGNMENT && (before.isEmpty() || !before.equals(subscription.names()))) {
            Map<ServiceKey, List<String>> wanted = new HashMap<>();
            subscription
                    .names()
                    .forEach(name -> client.serviceOf(name)
                            .ifPresent(service -> wanted.computeIfAbsent(service, absent -> new ArrayList<>(1))
                                    .add(name)));
            wanted.keySet().forEach(service -> admit(service.namespace()));
            assignments = wanted;
            stale.clear();
            stale.addAll(wanted.keySet());
            requireNonNull(session).want(wanted.keySet());
        }
    }

    private void admit(String namespace) {
        if (!namespaces.contains(namespace)) {
            client.checkMayRead(namespace);
            namespaces.add(namespace);
        }
    }

    @Override
    public void changed(Set<ServiceKey> services) {
        services.stream().filter(assignments::containsKey).forEach(stale::add);
        send();
    }

    /** Ends the stream if it may not go on, and sends what time alone has changed. Any thread may call this. */
    void review() {
        if (reviewing.compareAndSet(false, true)) {
            later(() -> {
                reviewing.set(false);
                hub.reads().checkServing();
                if (session != null) {
                    client.checkIsKnown();
                }
                namespaces.forEach(client::checkMayRead);
                if (session == null && firstRequest.hasPassed()) {
                    throw new MalformedException("no request came within " + Text.duration(FIRST_REQUEST_WITHIN));
                }
                if (addressesVersion != resources.addressesVersion()) {
                    addressesVersion = resources.addressesVersion();
                    stale.addAll(assignments.keySet());
                }
                send();
            });
        }
    }

    private void send() {
        subscriptions.forEach((type, subscription) -> {
            if (!subscription.awaitsAnswer() && call.isReady()) {
                switch (type) {
                    case CLUSTER -> sendClusters(subscription);
                    case ASSIGNMENT -> sendAssignments(subscription, requireNonNull(session));
                    case LISTENER -> sendOnce(subscription, Resources::withoutPort, Resources::listener);
                    case ROUTE -> sendOnce(subscription, name -> name, Resources::route);
                }
            }
        });
    }

    /** For resources that depend only on their names. */
    private void sendOnce(
            Subscription subscription, UnaryOperator<String> serviceName, Function<String, Any> resource) {
        if (subscription.isStale()) {
            send(subscription, valid(subscription.names().stream(), serviceName, resource));
        }
    }

    private Map<String, Any> valid(
            Stream<String> names, UnaryOperator<String> serviceName, Function<String, Any> resource) {
        Map<String, Any> current = new LinkedHashMap<>();
        names.forEach(name -> client.serviceOf(serviceName.apply(name)).ifPresent(service -> {
            admit(service.namespace());
            current.computeIfAbsent(name, resource);
        }));
        return current;
    }

    /** A wildcard keeps the clusters that it has been sent, since Envoy would fail the routes to one that was deleted. */
    private void sendClusters(Subscription subscription) {
        if (!subscription.isWildcard()) {
            sendOnce(subscription, name -> name, Resources::cluster);
            return;
        }
        admit(client.namespace());
        resources
                .servicesIn(client.namespace())
                .filter(services -> subscription.isStale() || !services.equals(clustersSent))
                .ifPresent(services -> {
                    clustersSent = services;
                    Stream<String> names = Stream.of(subscription.names(), subscription.sentNames(), services)
                            .flatMap(Collection::stream)
                            .distinct()
                            .limit(hub.limits().sessionServices.value());
                    send(subscription, valid(names, name -> name, Resources::cluster));
                });
    }

    /** Call only when the client has answered all that it was sent. */
    private void sendAssignments(Subscription subscription, XdsSession following) {
        Predicate<ServiceKey> isRejected =
                service -> assignments.getOrDefault(service, List.of()).stream().anyMatch(subscription::isRejected);
        following.answered(isRejected);
        Map<String, Any> current = new LinkedHashMap<>();
        stale.removeIf(service -> following.follows(service) && collect(service, current));
        following.sent(service -> !stale.contains(service), send(subscription, current));
        if (!subscription.awaitsAnswer()) {
            following.answered(isRejected);
        }
    }

    /** Returns false if the service cannot be shown just now. */
    private boolean collect(ServiceKey service, Map<String, Any> current) {
        for (String name : requireNonNull(assignments.get(service))) {
            Optional<Any> assignment = resources.assignment(name, service, client.zone());
            if (assignment.isEmpty()) {
                return false;
            }
            current.put(name, assignment.get());
        }
        return true;
    }

    private boolean send(Subscription subscription, Map<String, Any> current) {
        Optional<DiscoveryResponse> response = subscription.respond(current, requireNonNull(session).secret);
        if (response.isPresent() && !sentHeaders) {
            sentHeaders = true;
            call.sendHeaders(new Metadata());
        }
        response.ifPresent(call::sendMessage);
        return response.isPresent();
    }

    private void close(Status status) {
        if (!ended) {
            end(true);
            call.close(status, new Metadata());
        }
    }

    private void end(boolean byHub) {
        ended = true;
        uncount();
        onEnd.accept(this);
        if (session != null) {
            session.end(byHub);
        }
    }
}
