package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.DataHandle;
import dev.muster.node.runtime.internal.Wire;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The regions that peers may be reading, by lease. Such a read is not seen here, so a loan outlasts a payload that is
 * discarded under it: only its reader ends it, or its time, or the end of the transport.
 */
final class Loans {
    private final Wire wire;
    private final Map<Long, Loan> loans = new ConcurrentHashMap<>();
    private volatile boolean closed;

    private record Loan(DataHandle handle, Region region, Deadline expiry, CompletableFuture<Boolean> ended) {}

    Loans(Wire wire) {
        this.wire = wire;
    }

    /** Takes over the caller's use of the region. The future completes when the loan ends. */
    CompletableFuture<Boolean> begin(DataHandle handle, long lease, Region region) {
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        loans.put(lease, new Loan(handle, region, wire.after(Staging.LEASE_TIMEOUT), ended));
        if (closed) {
            end(handle, lease);
        }
        return ended;
    }

    /** Returns whether the loan has stood until now. */
    boolean renew(DataHandle handle, long lease) {
        Loan loan = loans.computeIfPresent(
                lease,
                (id, held) -> held.handle.equals(handle)
                        ? new Loan(handle, held.region, wire.after(Staging.LEASE_TIMEOUT), held.ended)
                        : held);
        return loan != null && loan.handle.equals(handle);
    }

    void end(DataHandle handle, long lease) {
        Loan loan = loans.get(lease);
        if (loan != null && loan.handle.equals(handle)) {
            close(loans.remove(lease));
        }
    }

    void endLapsed() {
        loans.forEach((lease, loan) -> {
            if (loan.expiry.hasPassed() && loans.remove(lease, loan)) {
                close(loan);
            }
        });
    }

    /** Those that begin later too. */
    void endAll() {
        closed = true;
        loans.keySet().forEach(lease -> close(loans.remove(lease)));
    }

    private static void close(@Nullable Loan loan) {
        if (loan != null) {
            loan.region.close();
            loan.ended.complete(true);
        }
    }
}
