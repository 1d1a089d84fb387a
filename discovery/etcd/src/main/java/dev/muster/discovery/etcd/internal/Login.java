package dev.muster.discovery.etcd.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.Text;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.Watch;
import io.etcd.jetcd.options.WatchOption;
import io.grpc.Context;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Has a jetcd client replace a token that etcd no longer takes, on the connection that it has, so that its watches go on.
 * jetcd has no method for that. It forgets its token when a unary call is refused for it, though not when a keep-alive is.
 */
final class Login {
    private final Client client;
    private final Duration timeout;
    private final AtomicReference<CompletableFuture<Boolean>> latest =
            new AtomicReference<>(CompletableFuture.completedFuture(true));

    Login(Client client, Duration timeout) {
        this.client = client;
        this.timeout = timeout;
    }

    /** Completes, and never with an exception, when the latest renewal has ended. A request waits for it before it is sent. */
    CompletableFuture<Boolean> latest() {
        return latest.get();
    }

    /**
     * Starts a renewal, unless one has started since {@code seen}. etcd hashes the password for each login, so the requests
     * that fail together must share one.
     */
    void renewAfter(CompletableFuture<Boolean> seen) {
        CompletableFuture<Boolean> renewal = new CompletableFuture<>();
        if (latest.compareAndSet(seen, renewal)) {
            var unused = CompletableFuture.completedFuture(true)
                    .thenCompose(start -> presentToken())
                    .exceptionallyCompose(refusal -> forgetToken(refusal).thenCompose(forgotten -> presentToken()))
                    .orTimeout(timeout.toNanos(), NANOSECONDS)
                    .whenComplete((answer, failure) -> renewal.complete(failure == null));
        }
    }

    /** An empty transaction needs no permission and changes nothing. jetcd logs in first if it has no token. */
    private CompletableFuture<Boolean> presentToken() {
        return client.getKVClient().txn().commit().thenApply(answer -> true);
    }

    /** jetcd does not know how early releases of 3.4 word an outdated token, but does forget one when they refuse a watch. */
    private CompletableFuture<Boolean> forgetToken(Throwable refusal) {
        if (!Text.describe(EtcdFailure.of("etcd", refusal)).contains(EtcdFailure.OUTDATED_TOKEN_IN_3_4)) {
            return CompletableFuture.completedFuture(true);
        }
        CompletableFuture<Boolean> answered = new CompletableFuture<>();
        Context.CancellableContext stream = Context.ROOT.withCancellation();
        Watch.Watcher watcher = Watches.open(
                stream,
                client,
                Etcd.bytes("/"),
                WatchOption.builder().withCreateNotify(true).build(),
                Watch.listener(created -> answered.complete(true), refused -> answered.complete(true)));
        // Not on jetcd's thread, which goes on to use the watcher after it has reported the refusal.
        return answered.completeOnTimeout(false, timeout.toNanos(), NANOSECONDS)
                .whenComplete((answer, failure) -> Tasks.start("muster-etcd-close", () -> {
                    watcher.close();
                    stream.close();
                }));
    }
}
