package dev.muster.hub.client.internal.registration;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Backoff;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.internal.http.HubConnection;
import dev.muster.hub.client.internal.http.HubRequest;
import dev.muster.hub.client.internal.http.NoAnswerException;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Tokens;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.protocol.internal.WithdrawalBody;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** One withdrawal as a series of requests, since neither the hub nor the client waits without limit on one. */
public final class WithdrawalRequests {
    /** The time for an answer to arrive once the hub has stopped waiting. */
    static final Duration ANSWER_ALLOWANCE = Duration.ofMillis(750);

    /** Less time than this is not worth another request. */
    private static final Duration LEAST_WAIT = Duration.ofMillis(50);

    /** Proxies commonly give up on an answer after 30 to 60 s, and may then count the hub as down. */
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(20);

    private static final Duration MAX_RETRY_DELAY = Duration.ofMillis(500);

    private WithdrawalRequests() {}

    /** The hub is asked to wait a little less than the client will, so that its answer arrives. */
    public static HubRequest request(String method, String path, Deadline deadline, Duration clientTimeout) {
        Duration remaining = deadline.remaining();
        Duration longest = Deadline.longer(clientTimeout.minus(ANSWER_ALLOWANCE), clientTimeout.dividedBy(2));
        Duration wait = Deadline.shorter(remaining, Deadline.shorter(longest, LONGEST_WAIT));
        return HubRequest.toControl(
                        method,
                        Wire.withQuery(path, "timeout_ms=" + wait.toMillis() + "&remaining_ms=" + remaining.toMillis()))
                .within(wait.plus(ANSWER_ALLOWANCE));
    }

    /** Asks again for as long as the answer is a timeout that came before the deadline, or a hub of a cluster fails to give one. */
    public static Withdrawal repeat(Deadline deadline, BooleanSupplier isCluster, Supplier<Withdrawal> ask) {
        Backoff backoff = new Backoff();
        while (true) {
            try {
                Withdrawal result = ask.get();
                if (result.outcome() != Withdrawal.Outcome.TIMED_OUT || isOver(deadline)) {
                    return result;
                }
            } catch (RegistryException e) {
                if (!isCluster.getAsBoolean() || !mayPass(e) || isOver(deadline)) {
                    throw e;
                }
                Registration.pause(backoff.next(Deadline.shorter(deadline.remaining(), MAX_RETRY_DELAY)));
            }
        }
    }

    private static boolean isOver(Deadline deadline) {
        return deadline.remaining().compareTo(LEAST_WAIT) <= 0;
    }

    private static boolean mayPass(RegistryException failure) {
        return failure instanceof NoAnswerException
                || (failure instanceof HubException error
                        && error.code() == ErrorCode.UNAVAILABLE
                        && !error.isRefusal());
    }

    /** Waits for the calls that were picked before an endpoint was unlisted, as not ready, replaced or expired. */
    static Withdrawal sendUnregistered(HubConnection hub, Lease lease, Deadline deadline) {
        Endpoint endpoint = lease.endpoint();
        HubRequest request = request("POST", Wire.path(Wire.WITHDRAWALS, lease.service()), deadline, hub.timeout())
                .withBody(Json.object("id", endpoint.id(), "host", endpoint.host(), "port", endpoint.port()));
        try {
            return hub.send(request, WithdrawalBody::read);
        } catch (HubException e) {
            if (!Tokens.isAccessDenied(e)) {
                throw e;
            }
            return Withdrawal.unconfirmed(List.of(), "the hub would not ask its callers: " + Text.describe(e));
        }
    }
}
