package dev.muster.discovery.internal.concurrent;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class TasksTest {
    @Test
    void queuesThatShareThreadsTakeTurns() {
        Queue<Runnable> shared = new ArrayDeque<>();
        TaskQueue busy = new TaskQueue(shared::add, 8);
        TaskQueue other = new TaskQueue(shared::add, 8);
        List<String> ran = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            String name = "busy " + i;
            busy.execute(() -> ran.add(name));
        }
        other.execute(() -> ran.add("other"));
        while (!shared.isEmpty()) {
            shared.remove().run();
        }
        assertThat(ran).hasSize(101);
        assertThat(ran.indexOf("other")).isEqualTo(8);
    }

    @Test
    void aTaskThatGetsNoThreadRunsOnceThereIsOne() throws Exception {
        AtomicInteger tries = new AtomicInteger();
        Executor atTheLimit = task -> {
            if (tries.incrementAndGet() < 3) {
                throw new OutOfMemoryError("unable to create native thread");
            }
            task.run();
        };
        FutureTask<Integer> task = new FutureTask<>(tries::get);

        Tasks.startOn(atTheLimit, task);

        assertThat(task.get(1, MINUTES)).isEqualTo(3);
    }

    @Test
    void aThreadGetsItsOwnClassLoaderBackAfterATask() {
        Thread thread = Thread.currentThread();
        ClassLoader own = thread.getContextClassLoader();

        Tasks.withCallersClassLoader(Runnable::run)
                .execute(() -> thread.setContextClassLoader(new URLClassLoader(new URL[0])));

        assertThat(thread.getContextClassLoader()).isSameAs(own);
    }
}
