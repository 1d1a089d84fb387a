package dev.muster.hub.server.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.Endpoint;
import dev.muster.node.InstanceId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class SubscriberGroupTest {
    private static final Member LARGE = new Member(
            InstanceId.random(), Member.Kind.PLAIN, Endpoint.of("h", 1).withMetadata("k", "v".repeat(8000)), null);

    private final Queue<Runnable> tasks = new ArrayDeque<>();
    private final SubscriberGroup group = new SubscriberGroup(
            new Service(ServiceKey.of("s"), new AtomicLong(), new Departures(), List.of()), tasks::add);

    private final class Recorder implements Subscriber {
        private final List<String> heard = new ArrayList<>();

        @Override
        public Executor executor() {
            return tasks::add;
        }

        @Override
        public void changed(ChangeBatch batch) {
            heard.add(batch.ofEndpoints().size() + " changes");
        }

        @Override
        public void missedChanges() {
            heard.add("missed");
            group.leave(this);
        }
    }

    private List<String> join() {
        Recorder recorder = new Recorder();
        group.join(recorder);
        return recorder.heard;
    }

    private void post(int changes) {
        for (int i = 0; i < changes; i++) {
            group.post(List.of(new Change.OfEndpoint(i, LARGE.id(), true, LARGE)));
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
