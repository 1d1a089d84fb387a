package dev.muster.hub.client.internal.registration;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Backoff;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.client.internal.http.HubConnection;
import dev.muster.hub.client.internal.http.HubRequest;
import dev.muster.hub.client.internal.http.SharedLimiter;
import dev.muster.hub.client.internal.registration.RegistrationState.Action;
import dev.muster.hub.client.internal.registration.RegistrationState.Credential;
import dev.muster.hub.client.internal.registration.RegistrationState.Goal;
import dev.muster.hub.client.internal.registration.RegistrationState.Step;
import dev.muster.hub.protocol.internal.Attempt;
import dev.muster.hub.protocol.internal.RegisteredBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.protocol.internal.WithdrawalBody;
import dev.muster.node.InstanceId;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/** The operations on one registration, plain or a peer's. The state decides each step, and this performs it. */
record Registration(HubConnection hub, RegistrationState state, Registrant registrant) {
    private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(1);
    private static final AtomicLong LAST_ATTEMPT = new AtomicLong();

    /** Empty if a plain endpoint's id is another's, or the registration that it was to replace has ended. */
    Optional<Credential> register() {
        run(Goal.REGISTER, credential -> credential);
        return Optional.ofNullable(state.credential());
    }

    /** Returns false if the heartbeat gave way to a new registration, or the registration has ended. */
    boolean heartbeat(Duration timeout) {
        Optional<Map<String, String>> cordons = send(
                Goal.KEEP,
                id -> HubRequest.toControl("POST", Wire.path(Wire.HEARTBEAT, id))
                        .within(timeout)
                        .in(SharedLimiter.Lane.RENEWALS),
                RegisteredBody::readCordoned);
        cordons.ifPresent(state::onCordons);
        return cordons.isPresent();
    }

    /** As {@link #heartbeat}, for any request that a new registration makes needless. */
    boolean keep(Function<InstanceId, HubRequest> request) {
        return send(Goal.KEEP, request, answer -> answer).isPresent();
    }

    /** Returns false if the registration had ended already. After a failure the state still has its credential. */
    boolean delete(Goal goal, Duration timeout) {
        Optional<JsonValue> answer = send(
                goal,
                id -> HubRequest.toControl("DELETE", Wire.path(Wire.INSTANCE, id))
                        .within(timeout),
                json -> json);
        state.forget();
        return answer.isPresent();
    }

    /** Sends one request of a withdrawal. Empty if the registration has ended. */
    Optional<Withdrawal> withdraw(Goal goal, String service, Deadline deadline) {
        return send(
                goal,
                id -> WithdrawalRequests.request(
                        "POST", Wire.path(Wire.WITHDRAW, service, id), deadline, hub.timeout()),
                WithdrawalBody::read);
    }

    /** Sends a request with the credential. Empty if the state {@linkplain Action#STOP stops} before one succeeds. */
    <T> Optional<T> send(Goal goal, Function<InstanceId, HubRequest> request, Function<JsonValue, T> reader) {
        return run(goal, held -> hub.send(request.apply(held.instance()).withCredential(held.secret()), reader));
    }

    private <T> Optional<T> run(Goal goal, Function<Credential, T> request) {
        Backoff backoff = new Backoff();
        Step step = state.begin(goal);
        while (step.action() != Action.STOP) {
            try {
                if (step.action() == Action.SEND) {
                    return Optional.of(request.apply(requireNonNull(step.credential())));
                }
                step = post(step);
            } catch (RegistryException e) {
                step = state.onFailure(step, Failure.of(e));
                if (step.action() == Action.FAIL) {
                    throw e;
                }
                pause(step.retries() == 0 ? Duration.ZERO : backoff.next(MAX_RETRY_DELAY));
            }
        }
        return Optional.empty();
    }

    private Step post(Step step) {
        UUID key = state.onHubInfo(registrant.checkHub(hub));
        UUID secret = step.credential() == null ? null : step.credential().secret();
        RegisteredBody answer = registrant.post(
                key == null ? null : nextAttempt(key),
                step.retries(),
                request -> hub.send(request.withCredential(secret).once(), RegisteredBody::read));
        Step next = state.onRegistered(step, new Credential(answer.instanceId(), answer.credential(), answer.hubId()));
        state.onCordons(answer.cordoned());
        hub.restarts().saw(answer.hubId());
        return next;
    }

    /** The number follows the wall clock where it can, so that it also rises for a lease that another process made. */
    private static Attempt nextAttempt(UUID key) {
        return new Attempt(key, LAST_ATTEMPT.updateAndGet(last -> Math.max(last + 1, System.currentTimeMillis())));
    }

    /** Throws on an interrupted thread even for no time, so that such a thread sends nothing more. */
    static void pause(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException e) {
            throw Tasks.interrupted(e);
        }
    }
}
