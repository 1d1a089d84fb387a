package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.DataHandle;
import dev.muster.node.Rendezvous;
import dev.muster.node.RendezvousException;
import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;

/** The application's payloads. This node's own never touch a socket. */
public final class NodeRendezvous implements Rendezvous {
    private static final Duration DEFAULT_LIFETIME = Duration.ofMinutes(10);

    private final SystemMessenger messenger;
    private final Staging staging;
    private final AdmissionGate outbound;

    private interface Step<T> {
        T run() throws IOException, InterruptedException;
    }

    public NodeRendezvous(SystemMessenger messenger, Staging staging, AdmissionGate outbound) {
        this.messenger = messenger;
        this.staging = staging;
        this.outbound = outbound;
    }

    @Override
    public DataHandle stage(byte[] data) {
        return stage(data, DEFAULT_LIFETIME);
    }

    @Override
    public DataHandle stage(byte[] data, Duration lifetime) {
        Deadline expiry = messenger.deadlineAfter(Rules.checkNotNegative("the lifetime", lifetime));
        return attempt(
                "stage the payload",
                () -> staging.stage(data, expiry, messenger.deadlineAfter(Duration.ZERO), true).handle);
    }

    @Override
    public byte[] get(DataHandle data) {
        return pull(data, true, false);
    }

    @Override
    public byte[] take(DataHandle data) {
        return pull(data, true, true);
    }

    @Override
    public void release(DataHandle data) {
        pull(data, false, true);
    }

    /** Takes a lease even if it only releases, as the protocol requires. */
    private byte[] pull(DataHandle data, boolean read, boolean release) {
        if (isOwn(data)) {
            StagedPayload payload = staging.find(data);
            long lease = staging.lease(data);
            byte[] bytes = read && payload.contents.length > 0
                    ? staging.chunk(lease, 0, Integer.MAX_VALUE).array().clone()
                    : new byte[0];
            staging.endLease(data, lease, release);
            return bytes;
        }
        return remotely((read ? "pull " : "release ") + data, () -> {
            Futures.await(messenger.greet(data.owner()));
            try (Pull pull = new Pull(
                    messenger,
                    read ? staging.rdma() : Optional.empty(),
                    data,
                    messenger.deadlineAfter(Deadline.FOREVER))) {
                byte[] bytes = read ? pull.read(staging.maxBytes()) : new byte[0];
                if (release) {
                    pull.release();
                }
                return bytes;
            }
        });
    }

    @Override
    public long size(DataHandle data) {
        return isOwn(data)
                ? staging.find(data).contents.length
                : remotely(
                        "ask about " + data,
                        () -> Json.parse(call(data, StagingHandlers.METADATA))
                                .get("total_len")
                                .longValue());
    }

    @Override
    public void reference(DataHandle data) {
        if (isOwn(data)) {
            staging.reference(data);
        } else {
            remotely("reference " + data, () -> call(data, StagingHandlers.REFERENCE));
        }
    }

    @Override
    public long stagedBytes() {
        return staging.bytes();
    }

    private boolean isOwn(DataHandle data) {
        return data.owner().equals(messenger.self());
    }

    private byte[] call(DataHandle data, String handler) throws IOException, InterruptedException {
        return messenger.call(data.owner(), handler, StagingHandlers.requestFor(data));
    }

    /** Counts as one of this node's calls, so that a shutdown cuts off neither a pull nor the release that ends it. */
    private <T> T remotely(String what, Step<T> step) {
        if (!outbound.tryEnter(false)) {
            throw new RendezvousException("could not " + what + ": this node is shutting down", null);
        }
        try {
            return attempt(what, step);
        } finally {
            outbound.exit();
        }
    }

    private static <T> T attempt(String what, Step<T> step) {
        try {
            return step.run();
        } catch (IOException | MalformedException e) {
            throw new RendezvousException("could not " + what + ": " + Text.describe(e), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RendezvousException("interrupted while trying to " + what, e);
        }
    }
}
