package dev.muster.cli;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Lets a long-running command finish in order after SIGTERM or Ctrl-C, and choose its own exit status. */
final class Termination {
    private static final long LONGEST_FINISH_SECONDS = 120;
    private static final CompletableFuture<Integer> STATUS = new CompletableFuture<>();

    private Termination() {}

    /** A future that a signal completes. The process then lives on until the command returns. */
    static CompletableFuture<Boolean> requested() {
        return requested(Duration.ZERO);
    }

    /** For a command that may take {@code longer} to finish than the others do. */
    static CompletableFuture<Boolean> requested(Duration longer) {
        CompletableFuture<Boolean> requested = new CompletableFuture<>();
        Runnable hook = () -> {
            requested.complete(true);
            Runtime.getRuntime()
                    .halt(STATUS.completeOnTimeout(1, LONGEST_FINISH_SECONDS + longer.toSeconds(), SECONDS)
                            .join());
        };
        Runtime.getRuntime().addShutdownHook(new Thread(hook, "muster-signal"));
        return requested;
    }

    static void exit(int status) {
        STATUS.complete(status);
        System.exit(status);
    }
}
