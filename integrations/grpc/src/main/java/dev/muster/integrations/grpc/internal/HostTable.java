package dev.muster.integrations.grpc.internal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.text.Text;
import io.grpc.NameResolver;
import io.grpc.SynchronizationContext;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * The IP addresses of a service's hosts. Names are looked up on the channel's offload executor, each by itself, so that a
 * slow one holds up no other. Everything else runs in the synchronization context.
 */
final class HostTable {
    private static final int MAX_LOOKUPS = 8;
    private static final int RETRY_SECONDS = 1;

    /** Looks a name up, and blocks meanwhile. */
    interface Dns {
        List<InetAddress> lookUp(String host) throws UnknownHostException;
    }

    /** A host's addresses, or if it has none, the {@code problem}. */
    record Answer(List<InetAddress> addresses, String problem) {}

    private final Dns dns;
    private final NameResolver.Args channel;
    private final Runnable onChange;
    private final Map<String, Answer> answers = new HashMap<>();
    private final Set<String> waiting = new LinkedHashSet<>();
    private final Set<String> running = new HashSet<>();
    private Set<String> wanted = Set.of();
    private SynchronizationContext.@Nullable ScheduledHandle retry;

    HostTable(Dns dns, NameResolver.Args channel, Runnable onChange) {
        this.dns = dns;
        this.channel = channel;
        this.onChange = onChange;
    }

    /** Null until the host's first lookup has ended. */
    @Nullable
    Answer answer(String host) {
        return answers.get(host);
    }

    /** Forgets every other host, and looks up those of these that are new. */
    void keep(Set<String> hosts) {
        wanted = hosts;
        answers.keySet().retainAll(hosts);
        waiting.retainAll(hosts);
        for (String host : hosts) {
            if (!answers.containsKey(host)) {
                literal(host)
                        .ifPresentOrElse(ip -> answers.put(host, new Answer(List.of(ip), "")), () -> enqueue(host));
            }
        }
        startLookups();
    }

    /** Looks up every name again, after a pause that merges a burst of requests into one. */
    void refresh() {
        if (!wanted.isEmpty() && (retry == null || !retry.isPending())) {
            retry = channel.getSynchronizationContext()
                    .schedule(this::lookUpAgain, RETRY_SECONDS, SECONDS, channel.getScheduledExecutorService());
        }
    }

    void close() {
        keep(Set.of());
        if (retry != null) {
            retry.cancel();
        }
    }

    private void lookUpAgain() {
        wanted.stream().filter(host -> literal(host).isEmpty()).forEach(this::enqueue);
        startLookups();
    }

    /** An IPv6 address with a zone is left to the lookup, which keeps the zone. */
    private static Optional<InetAddress> literal(String host) {
        return host.contains("%") ? Optional.empty() : Hosts.literal(host);
    }

    private void enqueue(String host) {
        if (!running.contains(host)) {
            waiting.add(host);
        }
    }

    private void startLookups() {
        while (running.size() < MAX_LOOKUPS && !waiting.isEmpty()) {
            String host = waiting.iterator().next();
            waiting.remove(host);
            running.add(host);
            try {
                requireNonNull(channel.getOffloadExecutor()).execute(() -> report(host, lookUp(host)));
            } catch (RejectedExecutionException e) {
                report(host, new Answer(List.of(), "the channel's offload executor refused the task"));
            }
        }
    }

    private Answer lookUp(String host) {
        try {
            return new Answer(dns.lookUp(host), "");
        } catch (UnknownHostException | RuntimeException e) {
            return new Answer(List.of(), Text.describe(e));
        }
    }

    private void report(String host, Answer answer) {
        channel.getSynchronizationContext().execute(() -> store(host, answer));
    }

    /** A failed lookup is repeated, and meanwhile the host keeps the addresses that it had. */
    private void store(String host, Answer answer) {
        running.remove(host);
        if (wanted.contains(host)) {
            Answer before = answers.get(host);
            boolean failed = answer.addresses().isEmpty();
            if (failed) {
                refresh();
            }
            if (before == null || (!failed && !answer.equals(before))) {
                answers.put(host, answer);
                onChange.run();
            }
        }
        startLookups();
    }
}
