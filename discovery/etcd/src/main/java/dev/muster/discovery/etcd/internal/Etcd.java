package dev.muster.discovery.etcd.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.Backend;
import dev.muster.discovery.internal.Deadline;
import dev.muster.discovery.internal.Monitor;
import dev.muster.discovery.internal.RegistryClosed;
import dev.muster.discovery.internal.Tasks;
import dev.muster.discovery.internal.Text;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.KeyValue;
import io.etcd.jetcd.kv.GetResponse;
import io.etcd.jetcd.lease.LeaseGrantResponse;
import io.etcd.jetcd.options.GetOption;
import io.etcd.jetcd.options.OptionsUtil;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The way to an etcd cluster, with a deadline on every call. It talks to one member, and when that fails dials the next
 * afresh. Left to gRPC, calls would go on reaching a member that has no leader, and redials would back off for minutes.
 */
public final class Etcd implements AutoCloseable {
    private static final int PAGE_KEYS = 5000;
    private static final Duration BETWEEN_DIALS = Duration.ofMillis(50);

    private final @Nullable EtcdUri uri;
    private final Duration timeout;
    private final Monitor monitor = new Monitor();
    private @Nullable Line line;
    private Deadline nextDial = Deadline.after(Duration.ZERO);
    private int dialled;
    private boolean closed;

    /** A request to send on a client. */
    public interface Request<T> {
        CompletableFuture<T> send(Client client);
    }

    /** The keys under a prefix at one revision. */
    public record Listing(long revision, long clusterId, List<KeyValue> entries) {}

    /** One client, and the count of its answers, which tells a slow member from a silent one. */
    static final class Line {
        final Client client;
        final String name;

        /** The client logs in with this for as long as it lives. */
        private final String password;

        private final AtomicLong answers = new AtomicLong();

        /** Counted apart, since a member whose disk has stalled still passes these on to the leader. */
        private final AtomicLong renewals = new AtomicLong();

        private final Deadline setUpBy;

        private Line(Client client, String name, String password, Duration timeout) {
            this.client = client;
            this.name = name;
            this.password = password;
            this.setUpBy = Deadline.after(timeout);
        }
    }

    public Etcd(EtcdUri uri) {
        this.uri = uri;
        this.timeout = uri.timeout();
    }

    /** Over a client that is the application's, and so is never replaced or closed. */
    public Etcd(Client client, Duration timeout) {
        this.uri = null;
        this.timeout = timeout;
        this.line = new Line(client, "etcd", "", timeout);
    }

    /** The same cluster by a connection of its own, unless the client is the application's. */
    Etcd another() {
        return uri == null ? this : new Etcd(uri);
    }

    public static ByteSequence bytes(String text) {
        return ByteSequence.from(text, UTF_8);
    }

    public Duration timeout() {
        return timeout;
    }

    Line line() {
        try (var held = monitor.enter()) {
            while (line == null && !closed && !nextDial.hasPassed()) {
                monitor.await(nextDial, () -> closed);
            }
            if (closed) {
                throw new RegistryClosed();
            }
            if (line == null) {
                List<Endpoint> members = requireNonNull(uri).members();
                Endpoint member = members.get(Math.floorMod(dialled++, members.size()));
                String password = uri.password();
                line = new Line(uri.connect(member, password), "etcd at " + member.address(), password, timeout);
                nextDial = Deadline.after(BETWEEN_DIALS);
            }
            return line;
        } catch (InterruptedException e) {
            throw Tasks.interrupted(e);
        }
    }

    /** Gives up a line, which fails its calls and watches. */
    void drop(Line failed) {
        try (var held = monitor.enter()) {
            if (uri == null || !failed.equals(line)) {
                return;
            }
            line = null;
        }
        // Not at once: jetcd logs a crash if it is closed while it reacts to a broken watch.
        Tasks.start("muster-etcd-close", () -> {
            LockSupport.parkNanos(MILLISECONDS.toNanos(50));
            failed.client.close();
        });
    }

    /** Sends a request that must not apply twice. Like all calls here, it fails with an {@link EtcdFailure}. */
    public <T> T once(Request<T> request) {
        return send(timeout, 1, on -> on.answers, request);
    }

    /** Sends a request that is harmless when repeated, to each member in turn until one answers. */
    public <T> T call(Request<T> request) {
        return send(timeout, everyMember(), on -> on.answers, request);
    }

    private int everyMember() {
        // One more than there are, since a line may have been dead before the call began.
        return uri == null ? 1 : uri.members().size() + 1;
    }

    private <T> T send(Duration limit, int tries, Function<Line, AtomicLong> answers, Request<T> request) {
        boolean mayLogIn = true;
        EtcdFailure reported = null;
        for (int left = tries; left > 0; ) {
            try {
                Line on = line();
                return attempt(on, answers.apply(on), limit, request);
            } catch (EtcdFailure e) {
                if (e.kind() == EtcdFailure.Kind.LOGGED_OUT && mayLogIn) {
                    mayLogIn = false;
                } else if (e.isOfOneMember()) {
                    // A bad certificate is what an operator can mend, so it is not hidden behind a member that is down.
                    reported = reported == null || reported.kind() == EtcdFailure.Kind.UNREACHABLE ? e : reported;
                    left--;
                } else {
                    throw reported == null ? e : e.afterLostAnswer();
                }
            }
        }
        throw requireNonNull(reported);
    }

    private <T> T attempt(Line on, AtomicLong answers, Duration limit, Request<T> request) {
        long answersBefore = answers.get();
        Deadline suspect = Deadline.after(Backend.SUSPECT_AFTER);
        // A new line has yet to connect and log in, which a short limit might never allow.
        boolean isNew = on.answers.get() + on.renewals.get() == 0;
        Duration wait = isNew ? Deadline.longer(limit, on.setUpBy.remaining()) : limit;
        try {
            T answer = request.send(on.client).get(wait.toNanos(), NANOSECONDS);
            answers.incrementAndGet();
            return answer;
        } catch (InterruptedException e) {
            if (suspect.hasPassed() && answers.get() == answersBefore && (!isNew || on.setUpBy.hasPassed())) {
                drop(on);
            }
            throw Tasks.interrupted(e);
        } catch (TimeoutException e) {
            if (answers.get() == answersBefore) {
                drop(on);
            }
            throw new EtcdFailure(
                    EtcdFailure.Kind.UNREACHABLE, on.name + " did not answer within " + Text.duration(limit), e);
        } catch (ExecutionException | RuntimeException e) {
            throw failed(on, e);
        }
    }

    EtcdFailure failed(Line on, Throwable cause) {
        EtcdFailure failure = EtcdFailure.of(on.name, cause);
        // A line that works is kept when the password changes, since etcd may not have the new one yet.
        if (failure.kind() == EtcdFailure.Kind.DENIED && uri != null && !on.password.equals(uri.password())) {
            failure = new EtcdFailure(EtcdFailure.Kind.LOGGED_OUT, Text.describe(failure), cause);
        }
        if (failure.isOfOneMember() || failure.kind() == EtcdFailure.Kind.LOGGED_OUT) {
            drop(on);
        }
        return failure;
    }

    /** Reads in pages, so that no one answer is large. */
    public Listing list(String prefix) {
        return list(prefix, false);
    }

    /** The keys under a prefix, without their values. */
    List<String> keys(String prefix) {
        return list(prefix, true).entries().stream()
                .map(entry -> entry.getKey().toString(UTF_8))
                .toList();
    }

    /** etcd limits a page by its keys and the client by its bytes, so a page that proves too large is asked for in parts. */
    private Listing list(String prefix, boolean keysOnly) {
        GetOption.Builder page = GetOption.builder()
                .withRange(OptionsUtil.prefixEndOf(bytes(prefix)))
                .withKeysOnly(keysOnly);
        List<KeyValue> entries = new ArrayList<>();
        int pageKeys = PAGE_KEYS;
        long revision = 0;
        while (true) {
            ByteSequence from = entries.isEmpty()
                    ? bytes(prefix)
                    : entries.getLast().getKey().concat(bytes("\0"));
            GetOption option = page.withLimit(pageKeys).withRevision(revision).build();
            try {
                GetResponse answer = call(client -> client.getKVClient().get(from, option));
                revision = revision == 0 ? answer.getHeader().getRevision() : revision;
                entries.addAll(answer.getKvs());
                if (!answer.isMore()) {
                    return new Listing(revision, answer.getHeader().getClusterId(), entries);
                }
            } catch (EtcdFailure e) {
                if (!e.isOfAnAnswerTooLarge() || pageKeys == 1) {
                    throw e;
                }
                pageKeys = Math.ceilDiv(pageKeys, 4);
            }
        }
    }

    /** The TTL is rounded up to seconds, since a lease must not end early. */
    public LeaseGrantResponse grant(Duration ttl) {
        return call(client -> client.getLeaseClient().grant(Math.ceilDiv(ttl.toMillis(), 1000)));
    }

    /** Returns the TTL that the lease now has. */
    public Duration renew(long lease, Duration each) {
        return Duration.ofSeconds(send(
                        Deadline.shorter(each, timeout),
                        everyMember(),
                        on -> on.renewals,
                        client -> client.getLeaseClient().keepAliveOnce(lease))
                .getTTL());
    }

    /** Ends a lease, with its keys. One that has ended already is no failure. */
    public void revoke(long lease) {
        try {
            call(client -> client.getLeaseClient().revoke(lease));
        } catch (EtcdFailure e) {
            if (e.kind() != EtcdFailure.Kind.LEASE_GONE) {
                throw e;
            }
        }
    }

    @Override
    public void close() {
        Line last;
        try (var held = monitor.enter()) {
            closed = true;
            last = line;
        }
        if (last != null) {
            drop(last);
        }
    }
}
