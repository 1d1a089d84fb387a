package dev.muster.hub.server.internal.extension;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.internal.HubInfoBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.Caller;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.HubContext;
import dev.muster.hub.server.HubStartException;
import dev.muster.hub.server.internal.concurrent.TimedCalls;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A hub's extensions, in start order. */
public final class Extensions {
    private static final Logger LOG = LoggerFactory.getLogger(Extensions.class);

    private final List<Extension<?, ?>> ordered;
    private final Set<String> names = new TreeSet<>(Set.of(Wire.SERVICES_EXTENSION));
    private final Duration stepTimeout;
    private final Deque<Extension<?, ?>> started = new ArrayDeque<>();

    public Extensions(List<Extension<?, ?>> ordered, Duration stepTimeout) {
        this.ordered = ordered;
        this.stepTimeout = stepTimeout;
        ordered.forEach(extension -> names.add(extension.name()));
    }

    public List<Extension<?, ?>> inStartOrder() {
        return ordered;
    }

    public boolean areAllPerOwner() {
        return ordered.stream().allMatch(Extension::isPerOwner);
    }

    public void start(Function<Extension<?, ?>, HubContext> contexts) {
        for (Extension<?, ?> extension : ordered) {
            try {
                extension.attach(contexts.apply(extension));
            } catch (Throwable failure) {
                throw startFailure(extension, "attach", failure);
            }
        }
        for (Extension<?, ?> extension : ordered) {
            try {
                extension.start();
            } catch (Throwable failure) {
                throw startFailure(extension, "start", failure);
            }
            started.push(extension);
        }
    }

    private static HubStartException startFailure(Extension<?, ?> extension, String hook, Throwable failure) {
        return new HubStartException(
                "the extension " + extension.name() + " failed to " + hook + ": " + Text.describe(failure), failure);
    }

    /** Decodes every payload, then lets every extension admit the registration. */
    public List<Participant<?, ?>> admit(PeerInfo peer, Caller caller, Map<String, String> payloads) {
        for (String name : payloads.keySet()) {
            if (!names.contains(name)) {
                throw new MalformedException("this hub has no extension " + Text.quote(name) + ", only " + names);
            }
        }
        List<Participant<?, ?>> participants = new ArrayList<>(ordered.size());
        ordered.forEach(
                extension -> participants.add(new Participant<>(extension, peer, caller, payloads, stepTimeout)));
        participants.forEach(Participant::admit);
        return participants;
    }

    public void onRemoved(InstanceId owner, long incarnation) {
        for (Extension<?, ?> extension : ordered.reversed()) {
            try {
                extension.onRemoved(owner, incarnation);
            } catch (Throwable failure) {
                LOG.error("The extension {} crashed in onRemoved for {}", extension.name(), owner, failure);
            }
        }
    }

    public List<HubInfoBody.Extension> describe() {
        return ordered.stream()
                .map(extension -> new HubInfoBody.Extension(
                        extension.name(),
                        extension.requires(),
                        extension.registrationRequires(),
                        Optional.ofNullable(extension.descriptor()).map(PayloadJson::write)))
                .toList();
    }

    /** Shuts down those that started, last first. One that crashes or hangs does not stop the rest. */
    public void shutdown(Duration timeout) {
        while (!started.isEmpty()) {
            Extension<?, ?> extension = started.pop();
            try {
                TimedCalls.call(timeout, () -> {
                    extension.shutdown();
                    return true;
                });
            } catch (ExecutionException | TimeoutException e) {
                LOG.error("The extension {} did not shut down cleanly", extension.name(), e);
            }
        }
    }
}
