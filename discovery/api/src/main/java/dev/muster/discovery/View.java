package dev.muster.discovery;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.concurrent.Backoff;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.concurrent.StepLoop;
import dev.muster.discovery.internal.concurrent.TaskQueue;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.registry.Feed;
import dev.muster.discovery.internal.registry.RegistryClosed;
import dev.muster.discovery.internal.registry.RegistryQueues;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The endpoints of a service, kept up to date in the background. Reading and picking take no lock and no round trip.
 * When the registry goes away the View keeps its last list, and follows again when it is back. Thread-safe.
 */
public final class View implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(View.class);
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(1);

    /** How far the list can be trusted. */
    public enum Status {
        /** The registry has not answered yet, so the empty list means nothing. */
        LOADING,
        /** The list is the registry's. */
        CURRENT,
        /** The registry is out of reach or has yet to replace a cached list, or it has lost state and some endpoints have yet to return. */
        STALE,
        /** The View no longer follows the service. It keeps its last list, and refuses to pick. */
        CLOSED
    }

    private final Discovery discovery;
    private final String service;
    private final Duration maxRetryDelay;
    private final MonotonicClock clock;
    private final Consumer<? super View> onChange;
    private final Consumer<? super Throwable> onError;
    private final Monitor monitor = new Monitor();
    private final Grace grace;
    private final PickTracker picks;
    private final Pins pins = new Pins();
    private final @Nullable CachedList cache;
    private final Selection everything;
    private final TaskQueue queue;
    private final StepLoop loop = new StepLoop(Tasks.withCallersClassLoader(this::execute), this::step);
    private final Backoff backoff = new Backoff();
    private Deadline retryAt;
    private volatile Status status = Status.LOADING;
    private volatile Update shown = Update.of("", 0, List.of());
    private volatile @Nullable Watcher watcher;
    private boolean stale;
    private @Nullable Update lastRead;
    private volatile @Nullable Throwable lastFailure;

    /** Failures are not reported meanwhile, since a listener may take one to mean that no list will come. */
    private boolean mayStartFromCache;

    private View(Builder builder) {
        discovery = builder.discovery;
        service = builder.service;
        maxRetryDelay = builder.maxRetryDelay;
        clock = builder.clock;
        onChange = builder.onChange;
        onError = builder.onError;
        grace = new Grace(builder.grace, builder.ttl, clock);
        picks = new PickTracker(builder.sideline, clock, this::release);
        cache = discovery
                .viewCache()
                .map(folder -> new CachedList(folder, service))
                .orElse(null);
        mayStartFromCache = cache != null;
        everything = new Selection(this, picks);
        queue = RegistryQueues.of(discovery).viewSteps;
        retryAt = Deadline.after(Duration.ZERO, clock);
    }

    /** Follows a service with the default settings. Returns at once, while the View is still loading. */
    public static View follow(Discovery discovery, String service) {
        return builder(discovery, service).follow();
    }

    /** For a View with settings of its own. */
    public static Builder builder(Discovery discovery, String service) {
        return new Builder(discovery, service);
    }

    public String service() {
        return service;
    }

    public Status status() {
        return status;
    }

    /** The endpoints as last heard, sorted by id. The list never changes, so it is safe to keep. */
    public List<Endpoint> endpoints() {
        return shown.endpoints();
    }

    /** Rises with each change of the list and never falls; 0 until the View has loaded. */
    public long revision() {
        return shown.revision();
    }

    /** The list, its revision and its generation, read together. */
    public Update current() {
        return shown;
    }

    /**
     * Waits for the registry's first answer, which may be that the service is empty, or else for a list from the cache.
     *
     * @throws RegistryException if it has not come in time, naming what went wrong. The View goes on trying until it or
     *     its registry is closed.
     */
    public View awaitLoaded(Duration timeout) throws InterruptedException {
        try (var held = monitor.enter()) {
            if (!monitor.await(Deadline.after(timeout), () -> status != Status.LOADING)) {
                throw new RegistryException(
                        service + " did not load within " + Text.duration(timeout) + lastFailureText(), lastFailure);
            }
            if (status == Status.CLOSED) {
                throw new RegistryException("the View of " + service + " is closed");
            }
            return this;
        }
    }

    String lastFailureText() {
        Throwable failure = lastFailure;
        return failure == null ? "" : ": " + Text.describe(failure);
    }

    /** A selection of all endpoints, at random by weight. */
    public Selection all() {
        return everything;
    }

    /** As {@link Selection#pick(String)}, among all endpoints. */
    public Pick pick(@Nullable String key) {
        return everything.pick(key);
    }

    /** As {@link Selection#using}. */
    public Selection using(BalancingPolicy policy) {
        return everything.using(policy);
    }

    /** As {@link Selection#pick()}, among all endpoints. */
    public Pick pick() {
        return everything.pick();
    }

    /** As {@link Selection#where(String, String)}. */
    public Selection where(String key, String value) {
        return everything.where(key, value);
    }

    /** As {@link Selection#where(Predicate)}. */
    public Selection where(Predicate<? super Endpoint> condition) {
        return everything.where(condition);
    }

    /** As {@link Selection#prefer(String, String)}. */
    public Selection prefer(String key, String value) {
        return everything.prefer(key, value);
    }

    /** The list as it is now. Until the pin is closed, no endpoint that leaves is let go. */
    public Pin pin() {
        try (var held = monitor.enter()) {
            Pin pin = new Pin(shown, status, this::unpin);
            pins.add(pin);
            release();
            return pin;
        }
    }

    private void unpin(Pin pin) {
        monitor.change(() -> {
            pins.remove(pin);
            release();
        });
    }

    /** Stops following, and picks no more. A withdrawal still waits for the picks and pins that are open. */
    @Override
    public void close() {
        monitor.change(() -> {
            status = Status.CLOSED;
            picks.replace(List.of());
            release();
        });
        loop.wake();
        if (cache != null) {
            cache.flush();
        }
    }

    /** Another library's watcher cannot say when it has news, so a thread of its own waits in it. */
    private void execute(Runnable step) {
        if (watcher == null || watcher instanceof Feed.Reader) {
            queue.execute(step);
        } else {
            Tasks.start("muster-view-" + service, step);
        }
    }

    private Duration step() {
        Duration pause = follow();
        return Deadline.shorter(pause, startFromCacheIfDue());
    }

    /** Returns the time until it may be due. */
    private Duration startFromCacheIfDue() {
        mayStartFromCache &= status == Status.LOADING;
        if (cache == null || !mayStartFromCache) {
            return Deadline.FOREVER;
        }
        if (!cache.readAt().hasPassed()) {
            return cache.readAt().remaining();
        }
        mayStartFromCache = false;
        cache.read(onError).ifPresent(list -> change(Set.of(), () -> grace.startFrom(list)));
        Optional.ofNullable(lastFailure).ifPresent(failure -> Tasks.notify(onError, failure));
        return Deadline.FOREVER;
    }

    private Duration follow() {
        Watcher current = watcher;
        if (current == null) {
            return status == Status.CLOSED ? Deadline.FOREVER : openWatcher();
        }
        try {
            if (!isDone()) {
                return read(current);
            }
        } catch (InterruptedException | RuntimeException | Error failure) {
            lostTouch(failure);
        }
        monitor.change(() -> watcher = null);
        Tasks.notify(Watcher::close, current);
        return retryLater();
    }

    private Duration openWatcher() {
        if (!retryAt.hasPassed()) {
            return retryAt.nextLook();
        }
        try {
            Watcher opened = discovery.watch(service);
            if (opened instanceof Feed.Reader reader) {
                reader.onNews(loop::wake);
            }
            stale = false;
            monitor.change(() -> {
                watcher = opened;
                lastRead = null;
                pins.forgetUpdates();
            });
            return Duration.ZERO;
        } catch (RuntimeException | Error failure) {
            lostTouch(failure);
            return failure instanceof RegistryClosed ? Deadline.FOREVER : retryLater();
        }
    }

    private Duration retryLater() {
        retryAt = Deadline.after(backoff.next(maxRetryDelay), clock);
        return retryAt.nextLook();
    }

    private Duration read(Watcher opened) throws InterruptedException {
        boolean wakesUs = opened instanceof Feed.Reader;
        Duration longest = cache != null && mayStartFromCache ? cache.readAt().remaining() : LONGEST_WAIT;
        Optional<Update> update = opened.next(wakesUs ? Duration.ZERO : grace.nextLook(longest));
        Optional<RegistryException> outage = opened.staleness();
        if (update.isPresent()) {
            backoff.reset();
            change(update.get().departed(), () -> {
                lastRead = update.get();
                grace.onUpdate(update.get());
            });
        } else if (outage.isEmpty()) {
            change(Set.of(), grace::tick);
        }
        if (outage.isPresent() && (!stale || update.isPresent())) {
            lostTouch(outage.get());
        }
        stale = outage.isPresent();
        return wakesUs ? grace.nextLook(Deadline.FOREVER) : Duration.ZERO;
    }

    private boolean isDone() {
        try (var held = monitor.enter()) {
            return status == Status.CLOSED && picks.retiredInUse().isEmpty() && pins.isEmpty();
        }
    }

    private void lostTouch(Throwable cause) {
        if (status != Status.CLOSED) {
            change(Set.of(), () -> {
                lastFailure = cause;
                grace.lostTouch();
            });
            if (cache != null && mayStartFromCache && status == Status.LOADING) {
                cache.registryFailed();
            } else {
                Tasks.notify(onError, cause);
            }
        }
    }

    /** Applies an event, shows the list that results, and only then tells the registry what was let go. */
    private void change(Set<String> departed, Runnable event) {
        boolean changed;
        try (var held = monitor.enter()) {
            event.run();
            Update next = grace.shown();
            changed = status != Status.CLOSED && (grace.status() != status || next.revision() != shown.revision());
            if (changed) {
                picks.replace(next.endpoints());
                shown = next;
                status = grace.status();
                monitor.signal();
                if (cache != null && status == Status.CURRENT) {
                    cache.saveSoon(next);
                }
            }
            picks.retirePicksOf(departed);
            release();
        }
        if (changed) {
            Tasks.notify(onChange, this);
        }
    }

    /** A closed View keeps its watcher, and goes on answering withdrawals, until its last pick is closed. */
    private void release() {
        try (var held = monitor.enter()) {
            if (watcher != null && isDone()) {
                watcher.close();
            } else if (watcher != null && lastRead != null) {
                Pins.Release allowed =
                        pins.limit(new Pins.Release(lastRead, Set.copyOf(grace.keptIds())), grace.shown());
                Set<String> stillInUse = picks.retiredInUse();
                stillInUse.addAll(allowed.kept());
                watcher.release(allowed.seen(), stillInUse);
            }
        }
    }

    /** Settings for a {@link View}. */
    public static final class Builder {
        private final Discovery discovery;
        private final String service;
        private Duration grace = Duration.ofSeconds(30);
        private Duration ttl = Lease.DEFAULT_TTL;
        private Duration sideline = Duration.ofSeconds(5);
        private Duration maxRetryDelay = Duration.ofSeconds(2);
        private MonotonicClock clock = MonotonicClock.system();
        private Consumer<? super View> onChange = view -> {};
        private Consumer<? super Throwable> onError;

        private Builder(Discovery discovery, String service) {
            this.discovery = requireNonNull(discovery);
            this.service = Rules.checkService(service);
            this.onError = failure -> LOG.warn("Following {}: {}", service, Text.describe(failure));
        }

        /** How long endpoints are kept after the registry may have lost them; 30 s by default. */
        public Builder grace(Duration grace) {
            this.grace = Rules.checkNotNegative("the grace", grace);
            return this;
        }

        /** The TTL that the service's holders use, since a longer outage starts a grace; 10 s by default. */
        public Builder ttl(Duration ttl) {
            this.ttl = Rules.checkTtl(ttl);
            return this;
        }

        /** How long picks avoid an endpoint the first time that it is sidelined; 5 s by default. */
        public Builder sideline(Duration sideline) {
            this.sideline = Rules.checkNotNegative("the sideline time", sideline);
            return this;
        }

        /** The longest pause before watching again after a watcher fails; 2 s by default. */
        public Builder maxRetryDelay(Duration delay) {
            this.maxRetryDelay =
                    Deadline.longer(Rules.checkNotNegative("the retry delay", delay), Duration.ofMillis(1));
            return this;
        }

        /** Hears, in order, each change of list or status but the closing. The View stands still while it runs. */
        public Builder onChange(Consumer<? super View> listener) {
            this.onChange = requireNonNull(listener);
            return this;
        }

        /** Hears each failure that the View rides out, in place of the log. */
        public Builder onError(Consumer<? super Throwable> listener) {
            this.onError = requireNonNull(listener);
            return this;
        }

        /** The clock that times the grace, sidelining and retries. */
        public Builder clock(MonotonicClock clock) {
            this.clock = requireNonNull(clock);
            return this;
        }

        /** Starts following. Returns at once, while the View is still loading. */
        public View follow() {
            View view = new View(this);
            view.loop.wake();
            return view;
        }
    }
}
