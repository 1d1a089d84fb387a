package dev.muster.frontends.xds.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.access.Secrets;
import dev.muster.hub.server.internal.callers.CallerConnection;
import dev.muster.hub.server.internal.callers.CallerReport;
import dev.muster.hub.server.internal.callers.CallerSessions;
import dev.muster.hub.server.internal.callers.Callers;
import dev.muster.hub.server.internal.callers.PendingWithdrawal;
import dev.muster.hub.server.internal.catalog.ChangeBatch;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.ServiceSnapshot;
import dev.muster.hub.server.internal.catalog.Subscriber;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.frontend.FrontendHub;
import io.netty.util.concurrent.EventExecutor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A stream's part in withdrawals. It follows the services whose assignments the client wants, and lets go of an endpoint once
 * the client has accepted an assignment that was made after the withdrawal began, and has had the settle time to apply it. Its
 * state is used only on the stream's loop.
 */
final class XdsSession implements CallerConnection {
    /** Whoever has this can resume the session. */
    final UUID secret;

    private final UUID id;
    private final FrontendHub hub;
    private final XdsClient client;
    private final EventExecutor loop;
    private final Stream stream;
    private final long settleNanos;
    private final Map<ServiceKey, Subscriber> subscribers = new HashMap<>();

    /** The withdrawals for which the client may not yet have been sent an assignment, and those for which it has. */
    private final Set<PendingWithdrawal> unsent = new LinkedHashSet<>();

    private final List<PendingWithdrawal> unanswered = new ArrayList<>();
    private final Map<Long, Callers.Answer> answers = new HashMap<>();

    /** What the hub has been told that it follows. */
    private Set<ServiceKey> reported = Set.of();

    /** What an earlier stream of this session followed. */
    private Set<ServiceKey> inherited = Set.of();

    private @Nullable Set<ServiceKey> wanted;
    private Runnable disconnect = () -> {};
    private long seq;
    private long settledAtNanos = System.nanoTime();
    private boolean awaitsAnswer;
    private boolean mayReport;
    private volatile boolean endedByHub;

    /** What a session needs of its stream. */
    interface Stream {
        /** Runs a step on the loop, unless the stream has ended. A step that throws ends it. */
        void later(Runnable step);

        /** Has the services' assignments sent, if they differ. */
        void changed(Set<ServiceKey> services);
    }

    XdsSession(FrontendHub hub, UUID secret, XdsClient client, EventExecutor loop, Stream stream) {
        this.hub = hub;
        this.secret = secret;
        this.id = Secrets.idOf(secret, "/" + XdsProvider.PROTOCOL);
        this.client = client;
        this.loop = loop;
        this.stream = stream;
        this.settleNanos = hub.settings().get(Setting.XDS_SETTLE).toNanos();
    }

    void connect() {
        disconnect = hub.sessions().connect(id, client.name(), client.share(), this);
        hub.sessions().identify(id, XdsProvider.PROTOCOL);
    }

    @Override
    public void accepted() {
        stream.later(() -> {
            CallerSessions.Progress progress = hub.sessions().progressOf(id);
            seq = progress.lastSeq();
            inherited = progress.follows();
            mayReport = true;
            report();
        });
    }

    void want(Set<ServiceKey> services) {
        wanted = Set.copyOf(services);
        report();
    }

    /** Whether the hub counts the client among the service's callers, so that it may be given a list. */
    boolean follows(ServiceKey service) {
        return subscribers.containsKey(service);
    }

    /** Tells the hub what is new. That blocks, so it is done on another thread, one report at a time. */
    private void report() {
        Set<ServiceKey> services = wanted;
        if (!mayReport || services == null || (services.equals(reported) && inherited.isEmpty() && answers.isEmpty())) {
            return;
        }
        Map<ServiceKey, @Nullable Long> follow = new HashMap<>();
        services.stream().filter(service -> !reported.contains(service)).forEach(service -> follow.put(service, null));
        Set<ServiceKey> unfollow = new HashSet<>(reported);
        unfollow.addAll(inherited);
        unfollow.removeAll(services);
        CallerReport report = new CallerReport(++seq, follow, unfollow, Map.copyOf(answers), false);
        reported = services;
        inherited = Set.of();
        answers.clear();
        mayReport = false;
        Thread.ofVirtual().name("muster-hub-xds-report").start(() -> {
            try {
                hub.sessions().report(id, report);
                stream.later(() -> {
                    follow.keySet().forEach(this::subscribe);
                    stream.changed(follow.keySet());
                    mayReport = true;
                    report();
                });
            } catch (RuntimeException refusal) {
                fail(refusal);
            }
        });
    }

    private void fail(RuntimeException failure) {
        stream.later(() -> {
            throw failure;
        });
    }

    /** The lists go when the whole report has taken effect, so that one request gets one response. */
    @Override
    public void follow(ServiceKey service, @Nullable Long since) {}

    private void subscribe(ServiceKey service) {
        unsubscribe(service);
        Subscriber subscriber = new Subscriber() {
            @Override
            public Executor executor() {
                return loop;
            }

            @Override
            public void changed(ChangeBatch batch) {
                stream.later(() -> stream.changed(Set.of(service)));
            }

            @Override
            public void missedChanges() {
                stream.later(() -> {
                    if (this.equals(subscribers.get(service))) {
                        subscribe(service);
                        stream.changed(Set.of(service));
                    }
                });
            }
        };
        subscribers.put(service, subscriber);
        var unused = hub.catalog().subscribe(service, ServiceSnapshot.Order.BY_ENDPOINT, subscriber);
    }

    @Override
    public void unfollow(ServiceKey service) {
        stream.later(() -> unsubscribe(service));
    }

    private void unsubscribe(ServiceKey service) {
        Optional.ofNullable(subscribers.remove(service))
                .ifPresent(subscriber -> hub.catalog().unsubscribe(service, subscriber));
    }

    @Override
    public void refuse(Set<ServiceKey> services, HubException why) {
        fail(why);
    }

    @Override
    public void ask(PendingWithdrawal withdrawal) {
        stream.later(() -> {
            unsent.removeIf(earlier -> earlier.result().isDone());
            unsent.add(withdrawal);
            stream.changed(Set.of(withdrawal.request().service()));
        });
    }

    /**
     * The client has now been sent the latest assignment of some services.
     *
     * @param justNow whether that took a response, which it has yet to answer
     */
    void sent(Predicate<ServiceKey> isCurrent, boolean justNow) {
        awaitsAnswer = justNow;
        unsent.removeIf(withdrawal -> {
            ServiceKey service = withdrawal.request().service();
            return follows(service) && isCurrent.test(service) && unanswered.add(withdrawal);
        });
    }

    /** The client has answered every assignment that it was sent. */
    void answered(Predicate<ServiceKey> isRejected) {
        if (awaitsAnswer) {
            awaitsAnswer = false;
            settledAtNanos = System.nanoTime() + settleNanos;
        }
        for (PendingWithdrawal withdrawal : unanswered) {
            if (isRejected.test(withdrawal.request().service())) {
                answer(withdrawal, Callers.Answer.REJECTED);
            } else {
                var unused = loop.schedule(
                        () -> stream.later(() -> answer(withdrawal, Callers.Answer.RELEASED)),
                        settledAtNanos - System.nanoTime(),
                        NANOSECONDS);
            }
        }
        unanswered.clear();
    }

    private void answer(PendingWithdrawal withdrawal, Callers.Answer answer) {
        answers.put(withdrawal.ticket(), answer);
        report();
    }

    /** The client has ended its stream in order. One that only breaks off goes on with its lists. */
    void goodbye() {
        var unused = hub.sessions().goodbye(id);
    }

    @Override
    public void close() {
        fail(HubException.notReady("the hub has ended this stream: open another"));
    }

    void end(boolean byHub) {
        endedByHub = byHub;
        List.copyOf(subscribers.keySet()).forEach(this::unsubscribe);
        disconnect.run();
    }

    @Override
    public boolean wasEndedByHub() {
        return endedByHub;
    }
}
