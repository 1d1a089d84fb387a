package dev.muster.discovery.internal.concurrent;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class TasksTest {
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
