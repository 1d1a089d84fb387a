package dev.muster.cli.wrapper;

import java.util.concurrent.CompletableFuture;

/** The endpoint of the command that a {@link Supervisor} runs. Each method may block, and throws if it fails. */
public interface Registration {
    /** Finds out, before the command starts, whether the registry can be used. */
    void reachRegistry();

    /**
     * Lists the endpoint while the server answers, and withdraws it at the {@code end}.
     *
     * @param onPass called each time that the server passes its check
     */
    void holdUntil(CompletableFuture<?> end, Runnable onPass);

    /** Checks the server once. */
    boolean answers();
}
