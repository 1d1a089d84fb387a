package dev.muster.discovery.testkit;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Discovery;
import dev.muster.discovery.Registrar;
import dev.muster.discovery.Registry;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.registry.Rules;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/**
 * Tries every behaviour that the contract promises on a live backend. It writes only under one unused service name, and
 * removes what it wrote, so it may be run against a registry in use.
 */
public final class Conformance {
    private final Registrar registrar;
    private final Discovery discovery;
    private Duration settle = Duration.ofSeconds(5);
    private boolean expiry = true;
    private Consumer<? super String> onPass = behaviour -> {};

    private Conformance(Registrar registrar, Discovery discovery) {
        this.registrar = requireNonNull(registrar);
        this.discovery = requireNonNull(discovery);
    }

    /** A check of this registry, which it leaves open. */
    public static Conformance of(Registry registry) {
        return new Conformance(registry, registry);
    }

    /** For a backend whose two halves are separate objects, or separate clients. */
    public static Conformance of(Registrar registrar, Discovery discovery) {
        return new Conformance(registrar, discovery);
    }

    /** How long a change may take to show, so that an eventually consistent backend passes; 5 s by default. */
    public Conformance settle(Duration settle) {
        this.settle = Rules.checkNotNegative("the settle time", settle);
        return this;
    }

    /** Leaves out the behaviours that need leases to lapse. */
    public Conformance withoutExpiry() {
        this.expiry = false;
        return this;
    }

    /** Hears the name of each behaviour as it passes. */
    public Conformance onPass(Consumer<? super String> listener) {
        this.onPass = requireNonNull(listener);
        return this;
    }

    /**
     * Runs the check.
     *
     * @throws ConformanceException naming the first behaviour that the backend breaks, or hangs in
     */
    public void check() throws InterruptedException {
        String service = "muster-check-" + UUID.randomUUID();
        for (Behaviours.Behaviour behaviour : Behaviours.all(expiry)) {
            try {
                Tasks.callWithin(settle.multipliedBy(10).plusSeconds(10), () -> {
                    try (BehaviourContext trial = new BehaviourContext(registrar, discovery, service, settle)) {
                        behaviour.script().run(trial);
                        trial.cleanUp();
                    }
                    return true;
                });
            } catch (ExecutionException e) {
                throw new ConformanceException(behaviour.name(), requireNonNullElse(e.getCause(), e));
            } catch (TimeoutException e) {
                throw new ConformanceException(behaviour.name(), new TimeoutException("a call did not return"));
            }
            onPass.accept(behaviour.name());
        }
    }
}
