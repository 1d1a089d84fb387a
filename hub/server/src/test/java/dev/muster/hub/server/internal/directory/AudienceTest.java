package dev.muster.hub.server.internal.directory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.Endpoint;
import dev.muster.node.InstanceId;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.Test;

class AudienceTest {
    private static final Member LARGE =
            Member.of(InstanceId.random(), Endpoint.of("h", 1).withMetadata("k", "v".repeat(8000)), true);

    private final Queue<Runnable> tasks = new ArrayDeque<>();
    private final Audience audience = new Audience("s", tasks::add);

    private final class Recorder implements Subscriber {
        private final List<String> heard = new ArrayList<>();

        @Override
        public Executor loop() {
            return tasks::add;
        }

        @Override
        public Buffer opening(Service service) {
            return Buffer.buffer();
        }

        @Override
        public void deliver(Batch batch) {
            heard.add(batch.ofEndpoints().size() + " changes");
        }

        @Override
        public void missedChanges() {
            heard.add("missed");
            audience.leave(this);
        }
    }

    private List<String> join() {
        Recorder recorder = new Recorder();
        audience.join(recorder);
        return recorder.heard;
    }

    private void post(int changes) {
        for (int i = 0; i < changes; i++) {
            audience.post(new Change.OfEndpoint(i, LARGE.id(), true, LARGE));
        }
    }

    private void runTheLoop() {
        while (!tasks.isEmpty()) {
            tasks.remove().run();
        }
    }

    @Test
    void changesThatOutrunTheLoopAreDroppedAndOnlyThoseWhoMissedThemAreTold() {
        List<String> early = join();
        post(1500);
        runTheLoop();
        post(1500);
        runTheLoop();
        post(3000);
        List<String> late = join();
        post(2);
        runTheLoop();

        assertThat(early).containsExactly("1500 changes", "1500 changes", "missed");
        assertThat(late).containsExactly("2 changes");
    }
}
