package dev.muster.hub.client.internal;

/** An action to run when the JVM begins to exit. */
final class ExitHook {
    private final Thread thread;

    ExitHook(Runnable action) {
        thread = Thread.ofPlatform()
                .name("muster-exit")
                .inheritInheritableThreadLocals(false)
                .unstarted(action);
    }

    /** Returns false if the JVM is exiting already, in which case the action will not run. */
    boolean install() {
        try {
            Runtime.getRuntime().addShutdownHook(thread);
            return true;
        } catch (IllegalStateException exiting) {
            return false;
        }
    }

    void remove() {
        try {
            Runtime.getRuntime().removeShutdownHook(thread);
        } catch (IllegalStateException exiting) {
            // The action has been started, and is harmless.
        }
    }
}
