package dev.muster.node.runtime.internal;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.internal.Deadline;
import dev.muster.discovery.internal.Json;
import dev.muster.discovery.internal.JsonValue;
import dev.muster.discovery.internal.Text;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.HeaderMap;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.function.IntConsumer;

/** Pulls a request's body that its sender staged, as Rust does with any over 256 KiB. */
final class StagedBodies {
    private static final Duration DEFAULT_BUDGET = Duration.ofSeconds(60);
    private static final BigInteger LOW_64 = BigInteger.ONE.shiftLeft(64).subtract(BigInteger.ONE);

    private StagedBodies() {}

    /** Blocks. Memory is taken as chunks arrive, never by the length that the owner claims; {@code grew} hears of it. */
    static byte[] pull(NodeCore node, WorkerId sender, Map<String, String> headers, IntConsumer grew)
            throws IOException {
        String text = headers.getOrDefault(HeaderMap.STAGED, "");
        if (!text.matches("[0-9]{1,39}")) {
            throw new IOException("the staged body's handle is not a number");
        }
        BigInteger bits = new BigInteger(text);
        Object handle = Json.object("hi", bits.shiftRight(64), "lo", bits.and(LOW_64));
        String budget = headers.getOrDefault(HeaderMap.STAGED_BUDGET, "");
        Deadline deadline = Deadline.after(
                budget.matches("[0-9]{1,9}") ? Duration.ofMillis(Long.parseLong(budget)) : DEFAULT_BUDGET,
                node.clock());
        Peer owner = node.peers().get(sender);
        owner.resolve();

        JsonValue lease = Json.parse(ask(owner, "_rv_acquire", Json.object("handle", handle), deadline))
                .get("Ready");
        try {
            long length = lease.get("total_len").longValue();
            if (length > node.limits().stagedBytes()) {
                throw new IOException(
                        "the staged body has " + length + " bytes, which is over this node's maxStagedBytes");
            }
            ByteArrayOutputStream body = new ByteArrayOutputStream();
            for (int index = 0; body.size() < length; index++) {
                byte[] chunk = ask(
                        owner,
                        "_rv_pull",
                        Json.object("transfer_id", lease.get("transfer_id").tree(), "chunk_index", index),
                        deadline);
                if (chunk.length == 0 || chunk.length > length - body.size()) {
                    throw new IOException("the staged body's chunks do not add up to its length");
                }
                grew.accept(chunk.length);
                body.writeBytes(chunk);
            }
            return body.toByteArray();
        } finally {
            // Released even after a failure: nobody else will ever pull this request.
            Object release = Json.object(
                    "handle", handle, "lease_id", lease.get("lease_id").tree());
            var unused = owner.sendSystem(Headers.Mode.FIRE, "_rv_release", release, DEFAULT_BUDGET);
        }
    }

    private static byte[] ask(Peer owner, String handler, Object body, Deadline deadline) throws IOException {
        try {
            return owner.sendSystem(Headers.Mode.UNARY, handler, body, deadline.remaining())
                    .join();
        } catch (CompletionException e) {
            throw new IOException(Text.describe(requireNonNullElse(e.getCause(), e)), e);
        }
    }
}
