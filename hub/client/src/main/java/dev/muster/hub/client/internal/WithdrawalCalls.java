package dev.muster.hub.client.internal;

import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Deadline;
import java.time.Duration;
import java.util.function.Supplier;

/** One withdrawal as a series of requests, since neither the hub nor the client waits without limit on one. */
final class WithdrawalCalls {
    /** Less time than this is not worth another request. */
    private static final Duration LEAST_WAIT = Duration.ofMillis(50);

    /** Proxies commonly give up on an answer after 30 to 60 s, and may then count the hub as down. */
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(20);

    private WithdrawalCalls() {}

    /** The hub is asked to wait a little less than the client will, so that its answer arrives. */
    static HubRequest request(String path, Deadline deadline, Duration clientTimeout) {
        Duration remaining = deadline.remaining();
        Duration longest = Deadline.longer(clientTimeout.minus(Link.ANSWER_ALLOWANCE), clientTimeout.dividedBy(2));
        Duration wait = Deadline.shorter(remaining, Deadline.shorter(longest, LONGEST_WAIT));
        return HubRequest.control(
                        "POST", path + "?timeout_ms=" + wait.toMillis() + "&remaining_ms=" + remaining.toMillis())
                .within(wait.plus(Link.ANSWER_ALLOWANCE));
    }

    /** Asks again for as long as the answer is a timeout that came before the deadline. */
    static Withdrawal until(Deadline deadline, Supplier<Withdrawal> ask) {
        Withdrawal result = ask.get();
        while (result.outcome() == Withdrawal.Outcome.TIMED_OUT
                && deadline.remaining().compareTo(LEAST_WAIT) > 0) {
            result = ask.get();
        }
        return result;
    }
}
