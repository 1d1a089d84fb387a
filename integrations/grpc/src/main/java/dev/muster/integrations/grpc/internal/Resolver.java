package dev.muster.integrations.grpc.internal;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.muster.discovery.Discovery;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Update;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.text.Text;
import io.grpc.Attributes;
import io.grpc.EquivalentAddressGroup;
import io.grpc.NameResolver;
import io.grpc.Status;
import io.grpc.SynchronizationContext;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Pushes a {@link View}'s list to one channel. Its state belongs to the channel's synchronization context. */
final class Resolver extends NameResolver {
    private static final Logger LOG = LoggerFactory.getLogger(Resolver.class);

    private final Discovery registry;
    private final Target target;
    private final String service;
    private final SynchronizationContext context;
    private final HostTable hosts;
    private final Throttle publishing;
    private @Nullable Listener2 listener;
    private @Nullable View view;
    private boolean published;

    Resolver(Discovery registry, Target target, Args args, HostTable.Dns dns) {
        this.registry = registry;
        this.target = target;
        this.service = target.service();
        StockPolicy.applyTo(args);
        this.context = args.getSynchronizationContext();
        this.hosts = new HostTable(dns, args, this::changed);
        this.publishing = new Throttle(context, args.getScheduledExecutorService(), this::publish);
    }

    @Override
    public String getServiceAuthority() {
        return service;
    }

    @Override
    public void start(Listener2 listener) {
        this.listener = listener;
        view = View.builder(registry, service)
                .onChange(unused -> context.execute(this::changed))
                .onError(failure -> context.execute(() -> onRegistryError(failure)))
                .follow();
    }

    /** The list is pushed, so only a host's addresses can be out of date. */
    @Override
    public void refresh() {
        hosts.refresh();
    }

    @Override
    public void shutdown() {
        hosts.close();
        publishing.cancel();
        if (view != null) {
            view.close();
            view = null;
        }
    }

    /** Calls go on from the last list. If none has loaded yet, they fail with the cause. */
    private void onRegistryError(Throwable failure) {
        if (view == null) {
            return;
        }
        LOG.warn("Following {}: {}", service, Text.describe(failure));
        if (view.status() == View.Status.LOADING) {
            requireNonNull(listener)
                    .onError(Status.UNAVAILABLE
                            .withDescription(service + " has not loaded from the registry: " + Text.describe(failure))
                            .withCause(failure));
        }
    }

    private void changed() {
        if (view != null) {
            publishing.request(view.endpoints().size());
        }
    }

    @SuppressWarnings("deprecation") // The successor of setAddresses needs grpc-java 1.69.
    private void publish() {
        if (view == null || view.status() == View.Status.LOADING) {
            return;
        }
        ResolvedService resolved = resolve(view);
        // Any policy but ours would fail the first calls for an empty list.
        if (!published && resolved.lookingUp() && resolved.groups().isEmpty()) {
            return;
        }
        published = true;
        requireNonNull(listener)
                .onResult(ResolutionResult.newBuilder()
                        .setAddresses(List.copyOf(resolved.groups().values()))
                        .setAttributes(Attributes.newBuilder()
                                .set(ResolvedService.KEY, resolved)
                                .build())
                        .build());
    }

    private ResolvedService resolve(View loaded) {
        Update current = loaded.current();
        List<Endpoint> listed = current.endpoints();
        List<Endpoint> usable = listed.stream()
                .filter(endpoint -> endpoint.port() != 0 && endpoint.weight() > 0)
                .toList();
        hosts.keep(usable.stream().map(Endpoint::host).collect(toSet()));

        Map<String, EquivalentAddressGroup> groups = new LinkedHashMap<>();
        boolean lookingUp = false;
        String whyNone = listed.isEmpty()
                ? "none is registered"
                : "none of " + listed.size() + " has a port and a weight above 0";
        for (Endpoint endpoint : usable) {
            HostTable.Answer answer = hosts.answer(endpoint.host());
            if (answer == null) {
                lookingUp = true;
            } else if (answer.addresses().isEmpty()) {
                whyNone = "cannot look up " + endpoint.host() + ": " + answer.problem();
            } else {
                List<SocketAddress> sockets = answer.addresses().stream()
                        .<SocketAddress>map(ip -> new InetSocketAddress(ip, endpoint.port()))
                        .toList();
                groups.put(endpoint.address(), new EquivalentAddressGroup(sockets));
            }
        }
        return new ResolvedService(
                loaded,
                target,
                current.revision(),
                groups,
                lookingUp,
                "no endpoint of " + service + " to call: " + whyNone);
    }
}
