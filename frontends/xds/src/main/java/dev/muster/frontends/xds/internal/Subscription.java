package dev.muster.frontends.xds.internal;

import com.google.protobuf.Any;
import dev.muster.discovery.MalformedException;
import dev.muster.node.internal.Uuids;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * What one stream has asked for of one type, and what it has been sent. Only one response is unanswered at a time, so a slow
 * client skips states and nothing queues. It does no I/O. Not thread-safe.
 */
final class Subscription {
    private static final String WILDCARD = "*";

    private final ResourceType type;
    private final Map<String, Any> sent = new HashMap<>();
    private final Set<String> rejected = new HashSet<>();
    private Set<String> names = Set.of();
    private Set<String> unanswered = Set.of();
    private boolean everNamed;
    private boolean wildcard;
    private boolean stale;
    private boolean awaitsAnswer;
    private long nonce;

    Subscription(ResourceType type) {
        this.type = type;
    }

    /** Takes a request, which is an ACK or a NACK if it has the nonce of the last response. */
    void take(DiscoveryRequest request) {
        if (awaitsAnswer) {
            if (!request.getResponseNonce().equals(String.valueOf(nonce))) {
                // It crossed the last response, and the answer to that one will have its names. But the client has
                // already
                // discarded what it dropped, and may want that again by then.
                keepOnly(names.stream()
                        .filter(Set.copyOf(request.getResourceNamesList())::contains)
                        .collect(Collectors.toSet()));
                return;
            }
            awaitsAnswer = false;
            if (request.hasErrorDetail() || !request.getVersionInfo().endsWith("/" + nonce)) {
                rejected.addAll(unanswered);
            } else {
                rejected.removeAll(unanswered);
            }
        }
        Set<String> wanted = new LinkedHashSet<>(request.getResourceNamesList());
        everNamed |= !wanted.isEmpty();
        boolean wantsAll = type.isSentWhole() && (wanted.remove(WILDCARD) || !everNamed);
        stale |= (wantsAll && !wildcard) || !names.containsAll(wanted);
        wildcard = wantsAll;
        keepOnly(wanted);
    }

    private void keepOnly(Set<String> wanted) {
        names = wanted;
        if (!wildcard) {
            sent.keySet().retainAll(names);
            rejected.retainAll(names);
        }
    }

    Set<String> names() {
        return names;
    }

    boolean isWildcard() {
        return wildcard;
    }

    boolean awaitsAnswer() {
        return awaitsAnswer;
    }

    Set<String> sentNames() {
        return sent.keySet();
    }

    /** Whether the client refused the latest value of a resource, and so goes on with an older one. */
    boolean isRejected(String name) {
        return rejected.contains(name);
    }

    /** Whether it has asked for a name since the last call of {@link #respond}. */
    boolean isStale() {
        return stale;
    }

    /**
     * The response that brings the client up to date, if it needs one.
     *
     * @param current the latest values. For a type that is sent whole, these are all of them.
     */
    Optional<DiscoveryResponse> respond(Map<String, Any> current, UUID session) {
        Map<String, Any> changed = new LinkedHashMap<>(current);
        changed.entrySet().removeIf(resource -> resource.getValue().equals(sent.get(resource.getKey())));
        // An answer that lacks a name tells the client at once that there is no such resource.
        boolean owesResponse = stale && type.isSentWhole();
        stale = false;
        if (changed.isEmpty() && !owesResponse) {
            return Optional.empty();
        }
        Map<String, Any> included = type.isSentWhole() ? current : changed;
        sent.putAll(included);
        unanswered = included.keySet();
        awaitsAnswer = true;
        nonce++;
        return Optional.of(DiscoveryResponse.newBuilder()
                .setTypeUrl(type.url)
                .setVersionInfo(session + "/" + nonce)
                .setNonce(String.valueOf(nonce))
                .addAllResources(included.values())
                .build());
    }

    /** A client that connects again repeats the last version that it accepted, which so carries its session from one stream to the next. */
    static Optional<UUID> sessionIn(String version) {
        try {
            return Optional.of(Uuids.parse("the version", version.substring(0, Math.max(0, version.indexOf('/')))));
        } catch (MalformedException notOurs) {
            return Optional.empty();
        }
    }
}
