package dev.muster.discovery.etcd.internal;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.text.Text;
import io.etcd.jetcd.common.exception.CompactedException;
import io.grpc.Status;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** A call to etcd that failed, with the kind of failure. */
public final class EtcdFailure extends RegistryException {
    /** What follows from a failure. */
    public enum Kind {
        /** The member is down, slow, a learner or without a leader. A write may have applied. */
        UNREACHABLE,
        /** The token has expired, or etcd has ended it. Nothing applied, and a new login cures it. */
        LOGGED_OUT,
        /** TLS with the member failed. */
        UNTRUSTED,
        /** What answers at the address is not etcd. */
        NOT_ETCD,
        /** The password or the permissions are wrong. */
        DENIED,
        /** Another definite no. A write that filled the database may have applied all the same. */
        REFUSED,
        LEASE_GONE,
        COMPACTED
    }

    static final String OUTDATED_TOKEN_IN_3_4 = "revision in header is old";

    /**
     * etcd's messages are more reliable than its status codes. The codes differ between releases, grpc-proxy drops them, and some of
     * a member's own troubles have the code of a definite refusal.
     */
    private static final Map<Kind, List<String>> WORDS = Map.of(
            Kind.LOGGED_OUT,
            List.of("invalid auth token", "auth store is old", OUTDATED_TOKEN_IN_3_4),
            Kind.DENIED,
            List.of(
                    "authentication failed",
                    "authentication is not enabled",
                    "user name is empty",
                    "permission denied"),
            Kind.UNREACHABLE,
            List.of(
                    "not supported for learner",
                    "not capable",
                    "not leader",
                    "member not found",
                    "cluster ID mismatch",
                    "too many requests",
                    "too_many_pings"),
            Kind.LEASE_GONE,
            List.of("lease not found"),
            Kind.COMPACTED,
            List.of("has been compacted"),
            Kind.REFUSED,
            List.of("database space exceeded", "request is too large", "too many operations", "too large lease TTL"));

    private final Kind kind;
    private final boolean refusal;

    EtcdFailure(Kind kind, String message, @Nullable Throwable cause) {
        this(kind, kind == Kind.DENIED, message, cause);
    }

    private EtcdFailure(Kind kind, boolean refusal, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.kind = kind;
        this.refusal = refusal;
    }

    @Override
    public boolean isRefusal() {
        return refusal;
    }

    /** This failure, of a request that an earlier member left unanswered and may have applied. */
    EtcdFailure afterLostAnswer() {
        return new EtcdFailure(kind, false, Text.describe(this), getCause());
    }

    public Kind kind() {
        return kind;
    }

    /** Whether another member may do better. */
    boolean isOfOneMember() {
        return kind == Kind.UNREACHABLE || kind == Kind.UNTRUSTED || kind == Kind.NOT_ETCD;
    }

    /** Whether gRPC dropped the answer for its size. */
    boolean isOfAnAnswerTooLarge() {
        return kind == Kind.REFUSED && String.valueOf(getMessage()).contains("exceeds maximum size");
    }

    /** Whether it will go on until someone changes a setting, or makes room. */
    public boolean needsAnOperator() {
        return kind == Kind.UNTRUSTED || kind == Kind.NOT_ETCD || kind == Kind.DENIED || kind == Kind.REFUSED;
    }

    /** jetcd wraps a failed login in another status, so the innermost one is what happened. */
    static EtcdFailure of(String where, Throwable failure) {
        if (failure instanceof EtcdFailure known) {
            return known;
        }
        Status.Code code = Status.Code.UNKNOWN;
        String text = Text.describe(failure);
        Kind kind = null;
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            Status status = Status.fromThrowable(cause);
            if (status.getCode() != Status.Code.UNKNOWN) {
                code = status.getCode();
            }
            text = status.getDescription() != null
                    ? Text.escape(status.getDescription())
                    : cause.getMessage() != null ? Text.describe(cause) : text;
            if (cause instanceof CompactedException) {
                kind = Kind.COMPACTED;
            } else if (cause instanceof SSLException && !text.matches("(?i).*(timed out|closed).*")) {
                kind = Kind.UNTRUSTED;
            }
        }
        if (kind == Kind.UNTRUSTED) {
            return new EtcdFailure(
                    kind,
                    "TLS with " + where + " failed: " + text.replaceFirst("(not an SSL/TLS record).*", "$1"),
                    failure);
        }
        kind = kind != null ? kind : kind(code, text);
        return new EtcdFailure(
                kind, where + (kind == Kind.UNREACHABLE ? " is out of reach: " : " answered: ") + text, failure);
    }

    private static Kind kind(Status.Code code, String text) {
        for (Kind kind : Kind.values()) {
            if (WORDS.getOrDefault(kind, List.of()).stream().anyMatch(text::contains)) {
                return kind;
            }
        }
        return switch (code) {
            case UNIMPLEMENTED -> Kind.NOT_ETCD;
            case INVALID_ARGUMENT, ALREADY_EXISTS, RESOURCE_EXHAUSTED, FAILED_PRECONDITION, OUT_OF_RANGE ->
                Kind.REFUSED;
            default -> Kind.UNREACHABLE;
        };
    }
}
