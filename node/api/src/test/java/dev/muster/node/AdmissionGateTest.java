package dev.muster.node;

import dev.muster.node.internal.AdmissionGate;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jetbrains.lincheck.Lincheck;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.junit.jupiter.api.Test;

public class AdmissionGateTest {
    /** Every method of the gate, for Lincheck to interleave. Only a request that got in may leave. */
    public static class Operations {
        private final AdmissionGate gate = new AdmissionGate();

        @org.jetbrains.lincheck.datastructures.Operation
        public boolean enter(boolean exempt) {
            return gate.tryEnter(exempt);
        }

        @org.jetbrains.lincheck.datastructures.Operation
        public int beginDrain() {
            return gate.beginDrain();
        }

        @org.jetbrains.lincheck.datastructures.Operation
        public int close() {
            return gate.close();
        }

        @org.jetbrains.lincheck.datastructures.Operation
        public int inFlight() {
            return gate.inFlight();
        }
    }

    @Test
    void aRequestIsEitherCountedByTheDrainOrRefused() {
        new ModelCheckingOptions()
                .iterations(10)
                .invocationsPerIteration(200)
                .threads(2)
                .actorsPerThread(3)
                .actorsBefore(0)
                .check(Operations.class);
    }

    @Test
    void theDrainEndsOnlyAfterAdmittedWorkAndNeverMissesTheLastExit() {
        Lincheck.runConcurrentTest(2000, () -> {
            AdmissionGate gate = new AdmissionGate();
            AtomicReference<CompletableFuture<Boolean>> idle = new AtomicReference<>(new CompletableFuture<>());
            AtomicBoolean ranAfterDrain = new AtomicBoolean();
            Runnable request = () -> {
                if (gate.tryEnter(false)) {
                    if (idle.get().isDone()) {
                        ranAfterDrain.set(true);
                    }
                    gate.exit();
                }
            };
            List<Thread> requests = List.of(new Thread(request), new Thread(request));
            requests.forEach(Thread::start);
            gate.beginDrain();
            idle.set(gate.whenIdle());
            for (Thread thread : requests) {
                join(thread);
            }
            if (ranAfterDrain.get() || !idle.get().isDone()) {
                throw new AssertionError(
                        ranAfterDrain.get() ? "a request outlived the drain" : "the drain missed its wake-up");
            }
        });
    }

    private static void join(Thread thread) {
        try {
            thread.join();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
