package dev.muster.hub.client.internal;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.concurrent.Backoff;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import java.time.Duration;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Repeats a request a few times, for failures that pass by themselves. */
final class Retries {
    private static final int MAX_TRIES = 4;
    private static final Duration MAX_DELAY = Duration.ofSeconds(1);

    private Retries() {}

    /** Repeats after {@code busy}, and after whatever else {@code alsoAfter} accepts. */
    static <T> T call(Supplier<T> request, Predicate<RegistryException> alsoAfter) {
        Backoff backoff = new Backoff();
        for (int tries = 1; ; tries++) {
            try {
                return request.get();
            } catch (RegistryException e) {
                boolean busy = e instanceof HubException error && error.code() == ErrorCode.BUSY;
                if (!(busy || alsoAfter.test(e))
                        || tries == MAX_TRIES
                        || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
            }
            try {
                Thread.sleep(backoff.next(MAX_DELAY));
            } catch (InterruptedException e) {
                throw Tasks.interrupted(e);
            }
        }
    }

    static boolean isLostAnswer(RegistryException failure) {
        return failure instanceof NoAnswerException silence && silence.mayHaveArrived();
    }
}
