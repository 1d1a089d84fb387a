package dev.muster.integrations.spring.internal;

import dev.muster.discovery.View;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.StepLoop;
import dev.muster.discovery.internal.concurrent.Tasks;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.cloud.client.discovery.event.HeartbeatEvent;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.SmartLifecycle;

/** Publishes a {@link HeartbeatEvent} when a service has come or gone, or a followed one has changed. Bursts give one event. */
final class Heartbeats implements SmartLifecycle {
    private final FollowedServices services;
    private final ApplicationEventPublisher events;
    private final Duration interval;
    private final StepLoop loop =
            new StepLoop(Tasks.withCallersClassLoader(step -> Tasks.start("muster-heartbeat", step)), this::step);
    private volatile boolean running;
    private State last = new State(List.of(), Map.of());
    private long count;

    private record State(List<String> names, Map<String, Long> revisions) {}

    Heartbeats(FollowedServices services, ApplicationEventPublisher events, Duration interval) {
        this.services = services;
        this.events = events;
        this.interval = interval;
    }

    private Duration step() {
        if (!running) {
            return Deadline.FOREVER;
        }
        State now = new State(
                services.names().allIfWanted(),
                services.views().stream().collect(Collectors.toMap(View::service, View::revision, Math::max)));
        if (running && !now.equals(last)) {
            last = now;
            Tasks.notify(events::publishEvent, new HeartbeatEvent(this, ++count));
        }
        return interval;
    }

    @Override
    public void start() {
        running = true;
        loop.wake();
    }

    @Override
    public void stop() {
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }
}
