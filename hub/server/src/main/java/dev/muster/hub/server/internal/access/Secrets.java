package dev.muster.hub.server.internal.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.node.internal.Uuids;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Digests, and comparisons whose time says nothing about a secret. */
public final class Secrets {
    private Secrets() {}

    public static String digest(UUID secret) {
        return HexFormat.of().formatHex(sha256(Uuids.bytes(secret)));
    }

    /** Stands for a secret within one scope, and may be stored. */
    public static UUID idOf(UUID secret, String scope) {
        byte[] suffix = scope.getBytes(UTF_8);
        ByteBuffer digest = ByteBuffer.wrap(sha256(ByteBuffer.allocate(16 + suffix.length)
                .put(Uuids.bytes(secret))
                .put(suffix)
                .array()));
        return new UUID(digest.getLong(), digest.getLong());
    }

    public static boolean matches(Optional<String> digest, @Nullable UUID secret) {
        return secret != null
                && digest.isPresent()
                && MessageDigest.isEqual(
                        digest.get().getBytes(UTF_8), digest(secret).getBytes(UTF_8));
    }

    public static boolean same(UUID a, UUID b) {
        long high = a.getMostSignificantBits() ^ b.getMostSignificantBits();
        long low = a.getLeastSignificantBits() ^ b.getLeastSignificantBits();
        return (high | low) == 0;
    }

    public static byte[] sha256(byte[] bytes) {
        try {
            return MessageDigest.getInstance("SHA-256").digest(bytes);
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every JDK has SHA-256", e);
        }
    }
}
