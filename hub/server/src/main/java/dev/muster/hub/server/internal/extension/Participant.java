package dev.muster.hub.server.internal.extension;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Tokens;
import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.Caller;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.Registration;
import dev.muster.hub.server.internal.concurrent.TimedCalls;
import dev.muster.node.PeerInfo;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One extension's part in one registration. A hook's failure leaves here as the {@link HubException} to answer. */
public final class Participant<P, S> implements Registration<P> {
    private static final Logger LOG = LoggerFactory.getLogger(Participant.class);
    private static final Set<ErrorCode> REFUSALS =
            EnumSet.of(ErrorCode.BAD_REQUEST, ErrorCode.CONFLICT, ErrorCode.UNAVAILABLE, ErrorCode.INTERNAL);

    private final Extension<P, S> extension;
    private final PeerInfo peer;
    private final Caller caller;
    private final Duration stepTimeout;
    private final boolean optedIn;
    private final @Nullable P payload;
    private @Nullable S staged;

    Participant(
            Extension<P, S> extension,
            PeerInfo peer,
            Caller caller,
            Map<String, String> payloads,
            Duration stepTimeout) {
        this.caller = caller;
        this.extension = extension;
        this.peer = peer;
        this.stepTimeout = stepTimeout;
        String json = payloads.get(extension.name());
        optedIn = json != null;
        payload = json == null ? null : decode(extension, json);
        if (optedIn && !payloads.keySet().containsAll(extension.registrationRequires())) {
            throw new MalformedException(
                    "a registration with " + extension.name() + " also needs " + extension.registrationRequires());
        }
    }

    private static <P> @Nullable P decode(Extension<P, ?> extension, String json) {
        if (extension.payloadType() != Void.class) {
            return PayloadJson.read("the payload of " + extension.name(), json, extension.payloadType());
        }
        if (!json.equals("null")) {
            throw new MalformedException("the extension " + extension.name() + " takes no data: its payload is null");
        }
        return null;
    }

    @Override
    public PeerInfo peer() {
        return peer;
    }

    @Override
    public Caller caller() {
        return caller;
    }

    @Override
    public boolean isOptedIn() {
        return optedIn;
    }

    @Override
    public Optional<P> payload() {
        return Optional.ofNullable(payload);
    }

    void admit() {
        try {
            extension.admit(this);
        } catch (Throwable failure) {
            throw refusalOrCrash("admit", failure);
        }
    }

    public void prepare() {
        try {
            staged = TimedCalls.<@Nullable S>call(stepTimeout, () -> extension.prepare(this), this::takeBack);
        } catch (ExecutionException e) {
            throw refusalOrCrash("prepare", requireNonNullElse(e.getCause(), e));
        } catch (TimeoutException e) {
            throw new HubException(
                    ErrorCode.UNAVAILABLE, "the extension " + extension.name() + " timed out in prepare");
        }
    }

    public void commit(Authorization authorization) {
        try {
            extension.commit(this, authorization, staged);
            staged = null;
        } catch (Throwable failure) {
            throw crash("commit", failure);
        }
    }

    public void onRegistered(Authorization authorization) {
        try {
            TimedCalls.call(stepTimeout, () -> {
                extension.onRegistered(this, authorization);
                return true;
            });
        } catch (ExecutionException e) {
            throw crash("onRegistered", requireNonNullElse(e.getCause(), e));
        } catch (TimeoutException e) {
            LOG.warn("The extension {} timed out in onRegistered for {}", extension.name(), owner());
        }
    }

    /** Does nothing if there is nothing staged, as after a commit. */
    public void undo() {
        takeBack(staged);
        staged = null;
    }

    private void takeBack(@Nullable S prepared) {
        if (prepared != null) {
            try {
                extension.undo(prepared);
            } catch (Throwable failure) {
                LOG.error("The extension {} crashed in undo for {}", extension.name(), owner(), failure);
            }
        }
    }

    /** A hook may refuse only with some codes, since the others would make a client drop a registration that is intact. */
    private HubException refusalOrCrash(String hook, Throwable failure) {
        return switch (failure) {
            case HubException refusal
            when REFUSALS.contains(refusal.code()) || Tokens.isAccessDenied(refusal) -> refusal;
            case MalformedException refusal -> new HubException(ErrorCode.BAD_REQUEST, Text.describe(refusal));
            default -> crash(hook, failure);
        };
    }

    private HubException crash(String hook, Throwable failure) {
        LOG.error("The extension {} crashed in {} for {}", extension.name(), hook, owner(), failure);
        return new HubException(ErrorCode.INTERNAL, "the extension " + extension.name() + " crashed in " + hook);
    }
}
