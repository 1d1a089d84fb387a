package dev.muster.hub.client.internal.registration;

import dev.muster.discovery.Lease;
import dev.muster.hub.protocol.internal.HubInfoBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.node.InstanceId;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The state machine that recovers a registration. It is told how each request ended, and returns the next {@link Step}
 * for a {@link Registration} to perform. It does no I/O and reads no clock. Thread-safe.
 *
 * <p>A peer differs from a plain endpoint in owning its id, so it registers again whenever its registration has ended. A
 * plain endpoint's id may have passed to a successor, so its lease just expires.
 */
final class RegistrationState {
    private static final int MAX_RETRIES = 3;

    /** What an operation is for, which decides how it recovers. */
    enum Goal {
        /** Makes or replaces the registration. */
        REGISTER,
        /** Sends a request that a new registration would make needless, such as a heartbeat. */
        KEEP,
        /** Sends a request that unlists the registration. */
        LEAVE,
        /** As {@link #LEAVE}, after a recovery. It does not recover twice. */
        LEAVE_RECOVERED,
        /** Sends a request once, with no recovery. */
        CALL
    }

    enum Action {
        /** Send the operation's own request. */
        SEND,
        REGISTER,
        /** Return. If no credential is held now, the registration has ended. */
        STOP,
        /** Throw the last failure. */
        FAIL
    }

    /**
     * @param credential the one to present
     * @param retries how often this action has failed in a row; a retry comes after a pause
     */
    record Step(Goal goal, Action action, @Nullable Credential credential, int retries) {}

    record Credential(InstanceId instance, UUID secret, UUID hubId) {
        @Override
        public String toString() {
            return "Credential[" + instance + "]";
        }
    }

    private final boolean isPeer;
    private final UUID attemptKey;
    private @Nullable Credential credential;
    private Duration renewAfter = Lease.DEFAULT_TTL;
    private boolean hubTakesAttemptKeys;
    private boolean everRegistered;
    private Map<String, String> cordons = Map.of();

    /** The hub may hold a registration under our attempt key whose credential never arrived. */
    private boolean inDoubt;

    /** The hub holds this id under a credential that we lack, and refused us for it. */
    private boolean lockedOut;

    RegistrationState(boolean isPeer, UUID attemptKey, @Nullable Credential credential, boolean inDoubt) {
        this.isPeer = isPeer;
        this.attemptKey = attemptKey;
        this.credential = credential;
        this.inDoubt = inDoubt;
    }

    synchronized Step begin(Goal goal) {
        if (goal == Goal.REGISTER) {
            return step(goal, Action.REGISTER);
        }
        return credential == null ? withoutRegistration(goal) : step(goal, Action.SEND);
    }

    /** Notes the hub that is about to get a registration. Returns the attempt key to send; a Rust hub takes none. */
    synchronized @Nullable UUID onHubInfo(HubInfoBody hub) {
        renewAfter = hub.renewAfter();
        hubTakesAttemptKeys = hub.features().contains(Wire.FEATURE_ATTEMPT_KEY);
        return hubTakesAttemptKeys ? attemptKey : null;
    }

    synchronized Step onRegistered(Step step, Credential granted) {
        credential = granted;
        everRegistered = true;
        inDoubt = false;
        lockedOut = false;
        return step.goal == Goal.LEAVE ? step(Goal.LEAVE_RECOVERED, Action.SEND) : step(step.goal, Action.STOP);
    }

    synchronized Step onFailure(Step step, Failure failure) {
        if (step.action == Action.REGISTER) {
            return registrationFailed(step, failure);
        }
        return switch (step.goal) {
            case CALL -> callFailed(step, failure);
            case LEAVE_RECOVERED -> failure == Failure.BUSY ? retry(step) : callFailed(step, failure);
            case REGISTER, KEEP, LEAVE -> requestFailed(step, failure);
        };
    }

    private Step registrationFailed(Step step, Failure failure) {
        return switch (failure) {
            case BUSY -> retry(step);
            case RECOVERED -> retryInDoubt(step);
            // With no attempt key to get back in, a lost answer fails closed: the credential may have changed.
            case ANSWER_LOST -> hubTakesAttemptKeys ? retryInDoubt(step) : dropAndFail(step);
            case REGISTER_AGAIN -> step.credential == null ? retryInDoubt(step) : credentialRefused(step);
            case BAD_CREDENTIAL -> {
                lockedOut |= step.credential == null;
                yield step.credential == null ? fail(step) : credentialRefused(step);
            }
            case PRESENT -> ended(step);
            case NOT_FOUND, OTHER -> fail(step);
        };
    }

    private Step requestFailed(Step step, Failure failure) {
        return switch (failure) {
            case BUSY -> retry(step);
            case RECOVERED -> recover(step);
            case BAD_CREDENTIAL -> inDoubt && !isPeer ? recover(step) : ended(step);
            case REGISTER_AGAIN, NOT_FOUND -> ended(step);
            case PRESENT, ANSWER_LOST, OTHER -> fail(step);
        };
    }

    /** A call may be to an extension's route, whose {@code not_found} says nothing about the registration. */
    private Step callFailed(Step step, Failure failure) {
        return failure == Failure.REGISTER_AGAIN || failure == Failure.BAD_CREDENTIAL ? dropAndFail(step) : fail(step);
    }

    /** The entry is still ours, but only registering again yields a credential that works. */
    private Step recover(Step step) {
        if (step.goal == Goal.KEEP) {
            return step(step.goal, Action.REGISTER);
        }
        // An endpoint that is leaving presents only its attempt key, which also works if the entry has gone meanwhile.
        return isPeer ? fail(step) : new Step(step.goal, Action.REGISTER, null, 0);
    }

    private Step credentialRefused(Step step) {
        drop(step);
        return isPeer ? retry(new Step(step.goal, step.action, null, step.retries)) : step(step.goal, Action.STOP);
    }

    private Step ended(Step step) {
        drop(step);
        return withoutRegistration(step.goal);
    }

    private Step withoutRegistration(Goal goal) {
        return step(goal, isPeer && goal == Goal.KEEP ? Action.REGISTER : Action.STOP);
    }

    private Step retryInDoubt(Step step) {
        inDoubt = true;
        return retry(step);
    }

    private Step retry(Step step) {
        return step.retries == MAX_RETRIES
                ? fail(step)
                : new Step(step.goal, step.action, step.credential, step.retries + 1);
    }

    private Step dropAndFail(Step step) {
        drop(step);
        return fail(step);
    }

    /** A call runs beside other operations, so the refusal of its credential must spare a newer one. */
    private void drop(Step refused) {
        if (refused.goal != Goal.CALL || Objects.equals(refused.credential, credential)) {
            credential = null;
        }
    }

    private Step fail(Step step) {
        return step(step.goal, Action.FAIL);
    }

    private Step step(Goal goal, Action action) {
        return new Step(goal, action, credential, 0);
    }

    /** The client gives the registration up. */
    synchronized void forget() {
        credential = null;
    }

    synchronized @Nullable Credential credential() {
        return credential;
    }

    /** Notes, by service, why an operator keeps the registration unlisted. */
    synchronized void onCordons(Map<String, String> reasons) {
        cordons = reasons;
    }

    synchronized Optional<String> cordonIn(String service) {
        return Optional.ofNullable(cordons.get(service));
    }

    synchronized boolean wasEverRegistered() {
        return everRegistered;
    }

    synchronized boolean isInDoubt() {
        return inDoubt;
    }

    /** How often the hub wants a peer's heartbeat. */
    synchronized Duration renewAfter() {
        return renewAfter;
    }

    /** Whether a hub with this id is new to the registration, which should then be renewed at once. */
    synchronized boolean isNewHub(UUID hubId) {
        return credential != null && !credential.hubId.equals(hubId);
    }

    /** What a peer tells a probe. An entry whose credential was lost must be evicted, or no other could be made. */
    synchronized boolean passesProbe(boolean isRegistering) {
        return credential != null || (isRegistering && !lockedOut);
    }
}
