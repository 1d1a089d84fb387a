package dev.muster.cli;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.HubClient;

/** A command that asks a hub for something on an operator's behalf. */
abstract class OperatorCommand extends Subcommand {
    @Override
    public final Integer call() throws InterruptedException {
        try (HubClient hub = shared.openHub("only a hub has rules, callers and a history")) {
            return run(hub);
        }
    }

    interface Advisor {
        void advise() throws InterruptedException;
    }

    /** Says more about a change that has been made, which must not look failed because this does. */
    final void advise(Advisor advisor) throws InterruptedException {
        try {
            advisor.advise();
        } catch (RegistryException e) {
            log("the change was made, but the hub could not be asked about it: " + Text.describe(e));
        }
    }

    /** Returns the exit status. */
    abstract int run(HubClient hub) throws InterruptedException;
}
