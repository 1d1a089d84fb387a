package dev.muster.discovery.etcd.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.backend.Backend;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.discovery.internal.registry.RegistryClosed;
import dev.muster.discovery.internal.text.Text;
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
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A client of an etcd cluster, with a deadline on every call. It talks to one member, and when that fails dials the next
 * afresh. Left to gRPC, calls would go on reaching a member that has no leader, and redials would back off for minutes.
 */
public final class Etcd implements AutoCloseable {
    private static final int PAGE_KEYS = 5000;
    private static final Duration BETWEEN_DIALS = Duration.ofMillis(50);

    /** A token may have ended again by the time that it is used, while an operator is changing users and roles. */
    private static final int MAX_LOGINS = 8;

    /** An application's client gives its members a request each in turn, and does not say how many it has. */
    private static final int TRIES_OF_AN_APPLICATIONS_CLIENT = 16;

    private final @Nullable EtcdUri uri;
    private final Members members;
    private final Duration timeout;
    private final Monitor monitor = new Monitor();

    /** Held for a lookup in DNS, which nothing but another dial should have to wait for. */
    private final ReentrantLock dialling = new ReentrantLock();

    private @Nullable MemberClient connection;
    private Deadline nextDial = Deadline.after(Duration.ZERO);
    private boolean closed;
    private volatile boolean knownToRenew;

    /** A request to send on a client. */
    public interface Request<T> {
        CompletableFuture<T> send(Client client);
    }

    /** The keys under a prefix at one revision. */
    public record Listing(long revision, long clusterId, List<KeyValue> entries) {}

    public Etcd(EtcdUri uri) {
        this.uri = uri;
        this.members = new Members(uri.members());
        this.timeout = uri.timeout();
        this.knownToRenew = !uri.hasLogin();
    }

    /** Over a client that is the application's, and so is never replaced or closed. */
    public Etcd(Client client, Duration timeout) {
        this.uri = null;
        this.members = new Members(List.of());
        this.timeout = timeout;
        this.connection = new MemberClient(client, "etcd", timeout);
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

    private MemberClient connection() {
        try {
            MemberClient open = openConnection();
            if (open != null) {
                return open;
            }
            if (!dialling.tryLock(timeout.toNanos(), NANOSECONDS)) {
                throw new EtcdFailure(
                        EtcdFailure.Kind.UNREACHABLE,
                        "etcd is out of reach: no name resolved within " + Text.duration(timeout),
                        null);
            }
            try {
                return dial();
            } finally {
                dialling.unlock();
            }
        } catch (InterruptedException e) {
            throw Tasks.interrupted(e);
        }
    }

    private @Nullable MemberClient openConnection() {
        try (var held = monitor.enter()) {
            if (closed) {
                throw new RegistryClosed();
            }
            return connection;
        }
    }

    private MemberClient dial() throws InterruptedException {
        MemberClient dialledMeanwhile = openConnection();
        if (dialledMeanwhile != null) {
            return dialledMeanwhile;
        }
        monitor.await(nextDial, () -> closed);
        ServerAddress member = members.next();
        try (var held = monitor.enter()) {
            if (closed) {
                throw new RegistryClosed();
            }
            connection = new MemberClient(requireNonNull(uri).connect(member), "etcd at " + member, timeout);
            nextDial = Deadline.after(BETWEEN_DIALS);
            return connection;
        }
    }

    /** Gives up a connection, which fails its calls and watches. */
    private void drop(MemberClient failed) {
        try (var held = monitor.enter()) {
            if (uri == null || !failed.equals(connection)) {
                return;
            }
            connection = null;
        }
        // Not at once: jetcd logs a crash if it is closed while it reacts to a broken watch.
        Tasks.schedule(Duration.ofMillis(50), "muster-etcd-close", failed.client::close);
    }

    /** Sends a request that must not apply twice. Like all calls here, it fails with an {@link EtcdFailure}. */
    public <T> T once(Request<T> request) {
        return send(timeout, () -> 1, on -> on.answers, on -> request.send(on.client));
    }

    /** Sends a request that is harmless when repeated, to each member in turn until one answers. */
    public <T> T call(Request<T> request) {
        return send(timeout, everyMember(timeout), on -> on.answers, on -> request.send(on.client));
    }

    /** As {@link #call}, but dials no other member. */
    <T> T onOneMember(Duration limit, Function<MemberClient, CompletableFuture<T>> request) {
        return send(limit, uri == null ? everyMember(limit) : () -> 1, on -> on.answers, request);
    }

    /** How many tries a request gets. It is asked after each, since a name's addresses are known only once it is dialled. */
    private IntSupplier everyMember(Duration limit) {
        if (uri == null) {
            Deadline deadline = Deadline.after(limit);
            // A process that is starting on a busy CPU can spend the whole first try loading gRPC.
            int least = connection().isNew() ? 2 : 1;
            return () -> deadline.hasPassed() ? least : TRIES_OF_AN_APPLICATIONS_CLIENT;
        }
        // One more than there are, since a connection may have been dead before the call began.
        return () -> members.count() + 1;
    }

    private <T> T send(
            Duration limit,
            IntSupplier tries,
            Function<MemberClient, AtomicLong> answers,
            Function<MemberClient, CompletableFuture<T>> request) {
        EtcdFailure reported = null;
        int logins = 0;
        int tried = 0;
        do {
            MemberClient on = connection();
            try {
                return attempt(on, answers.apply(on), limit, request);
            } catch (EtcdFailure e) {
                if (e.kind() == EtcdFailure.Kind.LOGGED_OUT && logins++ < MAX_LOGINS) {
                    // jetcd may not have recognised the refusal, so the last try is with a new client.
                    if (logins == MAX_LOGINS) {
                        drop(on);
                    }
                } else if (e.isOfOneMember()) {
                    // A bad certificate is what an operator can mend, so it is not hidden behind a member that is down.
                    reported = reported == null || reported.kind() == EtcdFailure.Kind.UNREACHABLE ? e : reported;
                    tried++;
                    if (uri == null) {
                        // The application's client may still be connecting to its other members.
                        LockSupport.parkNanos(BETWEEN_DIALS.toNanos());
                    }
                } else {
                    throw reported == null ? e : e.afterLostAnswer();
                }
            }
        } while (tried < tries.getAsInt());
        throw requireNonNull(reported);
    }

    private <T> T attempt(
            MemberClient on, AtomicLong answers, Duration limit, Function<MemberClient, CompletableFuture<T>> request) {
        long answersBefore = answers.get();
        Deadline suspect = Deadline.after(Backend.SUSPECT_AFTER);
        // A new connection has yet to connect and log in, which a short limit might never allow.
        boolean isNew = on.isNew();
        Deadline deadline = Deadline.after(isNew ? Deadline.longer(limit, on.setUpBy.remaining()) : limit);
        CompletableFuture<Boolean> login = on.login.latest();
        try {
            login.get(deadline.remaining().toNanos(), NANOSECONDS);
            // jetcd builds its channel inside the first request, and that time is not etcd's.
            long leftNanos = deadline.remaining().toNanos();
            T answer = request.apply(on).get(leftNanos, NANOSECONDS);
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
            EtcdFailure failure = failed(on, e);
            if (failure.kind() == EtcdFailure.Kind.LOGGED_OUT) {
                on.login.renewAfter(login);
            }
            throw failure;
        }
    }

    EtcdFailure failed(MemberClient on, Throwable cause) {
        EtcdFailure failure = EtcdFailure.of(on.name, cause);
        if (failure.isOfOneMember()) {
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
                    : entries.get(entries.size() - 1).getKey().concat(bytes("\0"));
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
                pageKeys = (pageKeys + 3) / 4;
            }
        }
    }

    /** The TTL is rounded up to seconds, since a lease must not end early. */
    public LeaseGrantResponse grant(Duration ttl) {
        LeaseGrantResponse grant =
                call(client -> client.getLeaseClient().grant(ttl.plusMillis(999).toSeconds()));
        if (!knownToRenew) {
            ProxyRenewalCheck.run(this, grant.getID());
            knownToRenew = true;
        }
        return grant;
    }

    /** Returns the TTL that the lease now has. */
    public Duration renew(long lease, Duration each) {
        Duration limit = Deadline.shorter(each, timeout);
        long seconds = send(
                        limit,
                        everyMember(limit),
                        on -> on.renewals,
                        on -> on.client.getLeaseClient().keepAliveOnce(lease))
                .getTTL();
        // This is how grpc-proxy reports a lease that has ended, which jetcd takes for a renewal.
        if (seconds < 0) {
            throw new EtcdFailure(EtcdFailure.Kind.LEASE_GONE, "etcd answered: requested lease not found", null);
        }
        return Duration.ofSeconds(seconds);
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
        MemberClient last;
        try (var held = monitor.enter()) {
            closed = true;
            last = connection;
            monitor.signal();
        }
        if (last != null) {
            drop(last);
        }
    }
}
