package dev.muster.cli.wrapper;

import java.util.concurrent.CompletableFuture;

/** The endpoint of the command that a {@link Supervisor} runs. Each method may block, and throws if it fails. */
public interface Registration {
    /**
     * Lists the endpoint while the server and the registry answer, and withdraws it at the {@code end}.
     *
     * @param onPass called each time that the server passes its check
     */
    void holdUntil(CompletableFuture<?> end, Runnable onPass);

    /** Checks the server once. */
    boolean answers();
}
