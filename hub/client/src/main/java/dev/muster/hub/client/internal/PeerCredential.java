package dev.muster.hub.client.internal;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Attempt;
import dev.muster.hub.protocol.internal.HubInfoBody;
import dev.muster.hub.protocol.internal.RegisterBody;
import dev.muster.hub.protocol.internal.Registered;
import dev.muster.hub.protocol.internal.Wire;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Gets a peer's credential from the hub, uses it, and drops it when the hub says that it is no good. */
final class PeerCredential {
    private final Link link;
    private final UUID attemptKey = UUID.randomUUID();
    private final AtomicReference<@Nullable UUID> credential = new AtomicReference<>();
    private volatile @Nullable UUID hubId;
    private volatile boolean registering;

    /** Registering was refused for want of a credential that never arrived here. */
    private volatile boolean lockedOut;

    PeerCredential(Link link) {
        this.link = link;
    }

    boolean isHeld() {
        return credential.get() != null;
    }

    boolean isFromAnotherHubThan(UUID id) {
        return isHeld() && !id.equals(hubId);
    }

    /** What to tell a probe. A registration that nobody holds must be evicted, or the client could never make another. */
    boolean isHeldOrComing() {
        return isHeld() || (registering && !lockedOut);
    }

    void drop() {
        credential.set(null);
    }

    /**
     * Registers, presenting the credential if there is one. One thread at a time calls this.
     *
     * @param body makes the body of each try
     * @return how the hub describes itself
     */
    HubInfoBody register(Function<@Nullable Attempt, RegisterBody> body) {
        registering = true;
        try {
            HubInfoBody info = link.freshInfo();
            boolean hasKey = info.features().contains(Wire.FEATURE_ATTEMPT_KEY);
            AtomicBoolean presented = new AtomicBoolean();
            Retries.call(
                    () -> {
                        UUID current = credential.get();
                        presented.set(current != null);
                        return post(body.apply(hasKey ? link.nextAttempt(attemptKey) : null), current);
                    },
                    failure -> failure instanceof HubException error
                            ? error.code() == ErrorCode.RECOVERED || (presented.get() && Refusals.endsCredential(error))
                            : hasKey && Retries.isLostAnswer(failure));
            return info;
        } finally {
            registering = false;
        }
    }

    private Registered post(RegisterBody body, @Nullable UUID current) {
        HubRequest request = HubRequest.control("POST", Wire.INSTANCES)
                .withCredential(current)
                .withBody(body.tree());
        try {
            Registered answer = link.send(request, Registered::read);
            hubId = answer.hubId();
            lockedOut = false;
            credential.set(answer.credential());
            link.restarts().saw(answer.hubId());
            return answer;
        } catch (HubException e) {
            if (Refusals.endsCredential(e)) {
                if (current == null && e.code() == ErrorCode.UNAUTHORIZED) {
                    lockedOut = true;
                }
                drop();
            }
            throw e;
        } catch (RegistryException e) {
            // With no key to get back in, a lost answer fails closed: the hub may have changed the credential.
            if (body.attempt() == null && Retries.isLostAnswer(e)) {
                drop();
            }
            throw e;
        }
    }

    /**
     * Sends a request under the credential; empty if there is none.
     *
     * @param ends which refusals drop the credential before they are thrown
     */
    <T> Optional<T> send(HubRequest request, Function<JsonValue, T> reader, Predicate<HubException> ends) {
        UUID current = credential.get();
        try {
            return current == null ? Optional.empty() : Optional.of(link.send(request.withCredential(current), reader));
        } catch (HubException e) {
            if (ends.test(e)) {
                credential.compareAndSet(current, null);
            }
            throw e;
        }
    }
}
