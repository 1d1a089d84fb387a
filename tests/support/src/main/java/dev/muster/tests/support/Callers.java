package dev.muster.tests.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Threads that each make numbered calls, one after another and never twice, until they are told to finish. */
public final class Callers implements AutoCloseable {
    private static final int MAX_CALLS_EACH = 20_000;

    private final Set<String> answered = ConcurrentHashMap.newKeySet();
    private final List<Throwable> failures = new CopyOnWriteArrayList<>();
    private final List<Thread> threads = new ArrayList<>();
    private volatile boolean done;

    /** Each caller is given the id of a call to make, and throws if it fails. */
    public Callers(List<Consumer<String>> callers) {
        for (Consumer<String> caller : callers) {
            String name = "c" + threads.size();
            threads.add(Thread.startVirtualThread(() -> keepCalling(name, caller)));
        }
    }

    private void keepCalling(String name, Consumer<String> caller) {
        for (int i = 0; i < MAX_CALLS_EACH && !done; i++) {
            try {
                caller.accept(name + "-" + i);
                answered.add(name + "-" + i);
            } catch (RuntimeException | AssertionError e) {
                failures.add(e);
            }
        }
    }

    public Set<String> answered() {
        return answered;
    }

    public List<Throwable> failures() {
        return failures;
    }

    /** Checks that the load lasted until now, and waits for the calls under way. */
    public void finish() throws InterruptedException {
        assertThat(threads).allMatch(Thread::isAlive);
        close();
        for (Thread thread : threads) {
            thread.join();
        }
    }

    @Override
    public void close() {
        done = true;
    }
}
