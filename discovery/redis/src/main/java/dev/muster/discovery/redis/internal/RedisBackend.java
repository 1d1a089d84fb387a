package dev.muster.discovery.redis.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Update;
import dev.muster.discovery.internal.backend.Backend;
import dev.muster.discovery.internal.backend.RollbackDetector;
import dev.muster.discovery.internal.backend.UnreadableEntries;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.registry.LruMaps;
import dev.muster.discovery.internal.text.Text;
import io.lettuce.core.KeyScanCursor;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.codec.Base16;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Each service is one hash, so it has one slot, and every operation on it is one run of {@code service.lua}. */
public final class RedisBackend implements Backend {
    public static final Duration DEFAULT_POLL = Duration.ofSeconds(1);

    private static final String SCRIPT = loadScript();
    private static final String DIGEST = Base16.digest(SCRIPT.getBytes(UTF_8));
    /** With the default poll, just under the two thirds of the default TTL that a lease has left at worst. */
    private static final Duration LONGEST_SAFE_GAP = Duration.ofSeconds(5);

    private static final int MAX_SERVICES = 16_384;
    private static final int SCAN_KEYS = 5000;

    private final Redis redis;
    private final String prefix;
    private final Duration poll;
    private final ChangeHints hints;
    private final Map<String, RollbackDetector> rollbacks = LruMaps.map(MAX_SERVICES);
    private final Map<String, Deadline> nextReadDue = LruMaps.map(MAX_SERVICES);
    private final UnreadableEntries unreadable = new UnreadableEntries();

    /** A service as it was read, with the generation and the revision as Redis has them. */
    private record Reading(int session, String master, String generation, long revision, Update update) {}

    public RedisBackend(Redis redis, String prefix, Duration poll) {
        this.redis = redis;
        this.prefix = prefix;
        this.poll = poll;
        this.hints = new ChangeHints(redis);
    }

    /** Braces would change the slot, and a wildcard what a scan finds. */
    public static String checkPrefix(String prefix) {
        if (!prefix.matches("[A-Za-z0-9._:/-]{1,128}")) {
            throw new MalformedException(
                    "the prefix " + Text.quote(prefix) + " must be 1 to 128 of A-Z a-z 0-9 . _ : / -");
        }
        return prefix;
    }

    private static String loadScript() {
        try (InputStream in = requireNonNull(RedisBackend.class.getResourceAsStream("service.lua"))) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String key(String service) {
        return prefix + "{" + service + "}";
    }

    private List<Object> run(String service, String... arguments) {
        String[] keys = {key(service)};
        return redis.call(commands -> commands.<List<Object>>evalsha(DIGEST, ScriptOutputType.MULTI, keys, arguments)
                .exceptionallyCompose(failure -> failure instanceof RedisNoScriptException
                        ? commands.eval(SCRIPT, ScriptOutputType.MULTI, keys, arguments)
                        : CompletableFuture.failedStage(failure)));
    }

    private boolean write(String operation, Lease lease, String endpoint) {
        String ttl = String.valueOf(lease.ttl().plusNanos(999_999).toMillis());
        String generation = Long.toHexString(ThreadLocalRandom.current().nextLong());
        return run(lease.service(), operation, lease.endpoint().id(), lease.token(), ttl, endpoint, generation)
                .equals(List.of(1L));
    }

    @Override
    public Optional<Lease> draft(String service, Endpoint endpoint, Duration ttl, boolean ifAbsent) {
        return Optional.of(Lease.of(service, endpoint, ttl, UUID.randomUUID().toString()));
    }

    @Override
    public boolean put(Lease lease, boolean ifAbsent) {
        return write(ifAbsent ? "put-if-absent" : "put", lease, lease.endpoint().toJson());
    }

    @Override
    public boolean renew(Lease lease) {
        return write("renew", lease, "");
    }

    @Override
    public boolean update(Lease lease) {
        return write("update", lease, lease.endpoint().toJson());
    }

    @Override
    public void remove(Lease lease) {
        write("remove", lease, "");
    }

    @Override
    public Update read(String service) {
        return read(service, null).update();
    }

    private RollbackDetector rollbacksOf(String service) {
        return rollbacks.computeIfAbsent(service, name -> new RollbackDetector());
    }

    private Reading read(String service, @Nullable Reading known) {
        RollbackDetector detector = rollbacksOf(service);
        RollbackDetector.Mark mark = detector.mark();
        int session = redis.sessionNumber();
        List<Object> answer = run(
                service,
                "read",
                known == null ? "" : known.generation(),
                String.valueOf(known == null ? -1 : known.revision()));
        // Another master may have other entries, even at the same revision.
        String master = redis.topology().master();
        if (known != null && answer.size() == 2) {
            return known.master().equals(master) && known.session() == redis.sessionNumber()
                    ? known
                    : readInFull(service, known);
        }
        String generation = (String) answer.get(0);
        long revision = (Long) answer.get(1);
        List<Endpoint> endpoints = new ArrayList<>();
        for (Iterator<?> fields = ((List<?>) answer.get(2)).iterator(); fields.hasNext(); ) {
            String id = (String) fields.next();
            String json = (String) fields.next();
            unreadable
                    .unless(service, id, () -> Endpoint.fromJson(json).withId(id))
                    .ifPresent(endpoints::add);
        }
        return new Reading(
                session,
                master,
                generation,
                revision,
                detector.saw(mark, generation + master, revision).on(revision, endpoints));
    }

    /** A replica that took over may have lost some writes and taken as many others, so its revision does not show that. */
    private Reading readInFull(String service, Reading known) {
        Reading reading = read(service, null);
        Update before = known.update();
        Update now = reading.update();
        if (now.generation().equals(before.generation())
                && now.revision() == before.revision()
                && !now.equals(before)) {
            rollbacksOf(service).doubt();
            return read(service, null);
        }
        return reading;
    }

    @Override
    public Watch follow(String service, Sink sink, Runnable wake) {
        return new Watch() {
            private @Nullable Reading last;
            private Deadline restUntil = Deadline.after(Duration.ZERO);

            @Override
            public Duration step() {
                if (!restUntil.hasPassed()) {
                    return restUntil.remaining();
                }
                long start = System.nanoTime();
                Reading known = last;
                last = readAgain(service, known);
                sink.accept(last.update());
                if (known == null) {
                    hints.listen(key(service), wake);
                    return poll;
                }
                // In a storm of changes, this keeps the reads to a fifth of the time.
                restUntil = Deadline.after(Deadline.shorter(Duration.ofNanos(4 * (System.nanoTime() - start)), poll));
                return restUntil.remaining().plus(poll);
            }

            @Override
            public void close() {
                hints.ignore(key(service), wake);
            }
        };
    }

    /** Leases run on through an outage, so after a long gap a missing endpoint may only be late. */
    private Reading readAgain(String service, @Nullable Reading known) {
        Reading reading = read(service, known);
        Deadline due = nextReadDue.get(service);
        if (due != null && due.hasPassed()) {
            rollbacksOf(service).doubt();
            reading = read(service, null);
        }
        nextReadDue.put(service, Deadline.after(poll.plus(LONGEST_SAFE_GAP)));
        return reading;
    }

    /** This is the only call that scans Redis's keys. */
    @Override
    public Collection<String> candidates() {
        Set<String> names = new HashSet<>();
        ScanCursor cursor = ScanCursor.INITIAL;
        do {
            ScanCursor from = cursor;
            KeyScanCursor<String> page = redis.call(commands ->
                    commands.scan(from, ScanArgs.Builder.matches(key("*")).limit(SCAN_KEYS)));
            page.getKeys().forEach(key -> names.add(key.substring(prefix.length() + 1, key.length() - 1)));
            cursor = page;
        } while (!cursor.isFinished());
        return names;
    }

    @Override
    public void close() {
        hints.close();
        redis.close();
    }
}
