package dev.muster.hub.server.internal.checks;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.Check;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.catalog.CheckFailure;
import dev.muster.hub.server.internal.catalog.Rule;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.StaticEndpoint;
import dev.muster.hub.server.internal.health.AnyCertificate;
import dev.muster.hub.server.internal.health.CheckUrl;
import dev.muster.hub.server.internal.health.Dialer;
import dev.muster.hub.server.internal.health.HttpProbe;
import dev.muster.hub.server.internal.health.Probe;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the checks that the {@link CheckSchedule} starts, each on a virtual thread. */
public final class Checker {
    private static final Logger LOG = LoggerFactory.getLogger(Checker.class);
    private static final int MAX_PER_LANE = 512;

    /** With ten ticks a second, this bounds the time that connections and handshakes take from the hub's other work. */
    private static final int MAX_STARTS_PER_TICK = 100;

    private static final int LOOKUP_THREADS = 8;

    /** Takes a result that has met its threshold, where null is a pass. It may block, and throws {@link HubException}. */
    public interface Results {
        void store(ServiceKey service, StaticEndpoint checked, @Nullable CheckFailure failure);
    }

    private final CheckSchedule schedule;
    private final Results results;
    private final MonotonicClock clock;
    private final Tls trusted;
    private final Predicate<InetAddress> mayDial;
    private final Map<Boolean, SSLContext> contexts = new ConcurrentHashMap<>();

    /** A lookup of a name cannot be interrupted and would hold a carrier thread, so each lane has a few threads for them. */
    private final Map<CheckSchedule.Lane, ExecutorService> lookups = new EnumMap<>(CheckSchedule.Lane.class);

    private volatile boolean leading;

    public Checker(Results results, Tls trusted, long openFiles, MonotonicClock clock) {
        this(results, trusted, openFiles, clock, address -> true);
    }

    /** @param mayDial narrows further where a check may go */
    public Checker(Results results, Tls trusted, long openFiles, MonotonicClock clock, Predicate<InetAddress> mayDial) {
        this.mayDial = mayDial.and(CheckTargets::mayDial);
        this.schedule = new CheckSchedule(Math.clamp(openFiles / 32, 1, MAX_PER_LANE));
        this.results = results;
        this.trusted = trusted;
        this.clock = clock;
        for (CheckSchedule.Lane lane : CheckSchedule.Lane.values()) {
            ThreadPoolExecutor pool = new ThreadPoolExecutor(
                    LOOKUP_THREADS,
                    LOOKUP_THREADS,
                    5,
                    SECONDS,
                    new LinkedBlockingQueue<>(MAX_PER_LANE),
                    Thread.ofPlatform().daemon().name("muster-hub-check-lookup").factory(),
                    new ThreadPoolExecutor.DiscardOldestPolicy());
            pool.allowCoreThreadTimeOut(true);
            lookups.put(lane, pool);
        }
    }

    /** Takes each rule that the store applies. It does not block. */
    public void apply(Rule rule) {
        if (rule instanceof Rule.OfStatic added) {
            schedule.apply(added, clock.nanos());
        }
    }

    /** Takes these rules in place of all others. */
    public void restore(List<Rule> rules) {
        schedule.clear();
        rules.forEach(this::apply);
    }

    /** Starts the checks that are due, if this hub leads and can store their results. One thread calls this. */
    public void tick(boolean leads) {
        if (leads && !leading) {
            schedule.forgetStreaks();
        }
        leading = leads;
        if (leads) {
            schedule.start(clock.nanos(), MAX_STARTS_PER_TICK)
                    .forEach(run -> Thread.ofVirtual().name("muster-hub-check").start(() -> run(run)));
        }
    }

    private void run(CheckSchedule.Run run) {
        CheckSchedule.Task task = run.task();
        Deadline slowFrom =
                Deadline.after(Deadline.shorter(task.check().timeout().dividedBy(2), Duration.ofSeconds(1)));
        CheckSchedule.Lane next = run.lane();
        try {
            AtomicBoolean queued = new AtomicBoolean();
            CheckFailure result = tryOnce(run, queued).map(CheckFailure::new).orElse(null);
            if (queued.get()) {
                // Its name was never looked up, since others hang. That says nothing of this endpoint.
                return;
            }
            next = slowFrom.hasPassed() ? CheckSchedule.Lane.SLOW : CheckSchedule.Lane.ANSWERING;
            if (leading && schedule.count(task, result, clock.nanos())) {
                results.store(task.service, task.target, result);
            }
        } catch (HubException | InterruptedException e) {
            LOG.debug("The next try of a check will store its result", e);
        } finally {
            schedule.finish(run, next, clock.nanos());
        }
    }

    /** Why it fails; empty if it passes. An interrupt closes a virtual thread's socket, so the timeout holds whatever the server does. */
    private Optional<String> tryOnce(CheckSchedule.Run run, AtomicBoolean queued) throws InterruptedException {
        Check check = run.task().check();
        // The probe's own deadline is later, so that a silent server always gives the same reason.
        Deadline deadline = Deadline.after(check.timeout().plus(check.timeout().dividedBy(20)));
        String silence = CheckSchedule.SILENCE + Text.duration(check.timeout());
        try {
            return Tasks.runWithin(check.timeout(), () -> {
                probe(run.task(), server -> resolve(server, run.lane(), queued)).run(deadline);
                return Optional.empty();
            });
        } catch (ExecutionException e) {
            Throwable cause = requireNonNullElse(e.getCause(), e);
            return Optional.of(deadline.hasPassed() ? silence : Text.describe(cause));
        } catch (TimeoutException e) {
            return Optional.of(silence);
        }
    }

    private Probe probe(CheckSchedule.Task task, Dialer.Resolver resolver) {
        Check check = task.check();
        Endpoint endpoint = task.target.endpoint();
        Optional<CheckUrl> url = CheckTargets.url(check, endpoint);
        Dialer dialer = new Dialer(url.map(CheckUrl::server).orElse(endpoint), resolver);
        if (url.isEmpty()) {
            return deadline -> dialer.connect(deadline).close();
        }
        SSLContext tls = url.get().tls()
                ? contexts.computeIfAbsent(
                        check.isInsecure(),
                        insecure -> (insecure ? new Tls(null, new AnyCertificate()) : trusted).context())
                : null;
        return new HttpProbe(url.get(), tls, dialer, HttpProbe.Runner.HUB);
    }

    /** The very addresses that are judged here are dialled, so a name cannot change its meaning in between. */
    private List<ServerAddress> resolve(Endpoint server, CheckSchedule.Lane lane, AtomicBoolean queued)
            throws IOException {
        Optional<InetAddress> literal = Hosts.literal(server.host());
        List<InetAddress> found = literal.isPresent() ? List.of(literal.get()) : lookUp(server.host(), lane, queued);
        List<ServerAddress> allowed = found.stream()
                .filter(mayDial)
                .map(address -> new ServerAddress(server, Hosts.canonical(address.getHostAddress())))
                .toList();
        if (allowed.isEmpty() && !found.isEmpty()) {
            throw new IOException(CheckTargets.refusal(found.getFirst().getHostAddress()));
        }
        return allowed;
    }

    /** {@code queued} is set while the lookup waits for a thread. */
    private List<InetAddress> lookUp(String name, CheckSchedule.Lane lane, AtomicBoolean queued) throws IOException {
        queued.set(true);
        Future<InetAddress[]> lookup = requireNonNull(lookups.get(lane)).submit(() -> {
            queued.set(false);
            return InetAddress.getAllByName(name);
        });
        try {
            return List.of(lookup.get());
        } catch (ExecutionException unresolved) {
            return List.of();
        } catch (InterruptedException timedOut) {
            lookup.cancel(false);
            throw new InterruptedIOException();
        }
    }
}
