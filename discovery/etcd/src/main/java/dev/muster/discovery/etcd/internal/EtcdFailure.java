package dev.muster.discovery.etcd.internal;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.Text;
import io.etcd.jetcd.common.exception.CompactedException;
import io.etcd.jetcd.common.exception.ErrorCode;
import io.etcd.jetcd.common.exception.EtcdException;
import io.grpc.Status;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** A call to etcd that failed, and what that says. */
public final class EtcdFailure extends RegistryException {
    /** What follows from a failure. */
    public enum Kind {
        /** The member is down, slow or without a leader. A write may have applied. */
        UNREACHABLE,
        /** The login has lapsed, or used a password that has since changed. Nothing applied, and a new login cures it. */
        LOGGED_OUT,
        /** TLS with the member failed. */
        UNTRUSTED,
        /** The password or the permissions are wrong. */
        DENIED,
        /** Another definite no. A write that filled the database may have applied all the same. */
        REFUSED,
        LEASE_GONE,
        COMPACTED
    }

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
        return kind == Kind.UNREACHABLE || kind == Kind.UNTRUSTED;
    }

    /** Whether gRPC dropped the answer for its size. */
    boolean isOfAnAnswerTooLarge() {
        return kind == Kind.REFUSED && String.valueOf(getMessage()).contains("exceeds maximum size");
    }

    /** Whether it will go on until someone changes a setting, or makes room. */
    public boolean needsAnOperator() {
        return kind == Kind.UNTRUSTED || kind == Kind.DENIED || kind == Kind.REFUSED;
    }

    /** jetcd wraps a failed login in another status, so the innermost one is what happened. */
    static EtcdFailure of(String where, Throwable failure) {
        Status.Code code = Status.Code.UNKNOWN;
        String text = Text.describe(failure);
        Kind kind = null;
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            Status status = Status.fromThrowable(cause);
            if (status.getCode() != Status.Code.UNKNOWN) {
                code = status.getCode();
            } else if (cause instanceof EtcdException known && known.getErrorCode() == ErrorCode.NOT_FOUND) {
                code = Status.Code.NOT_FOUND;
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
        if (text.contains("invalid auth token") || text.contains("auth store is old")) {
            return Kind.LOGGED_OUT;
        }
        if (text.matches(".*(authentication (failed|is not enabled)|user name is empty|permission denied).*")) {
            return Kind.DENIED;
        }
        // This has the code of a full database, but says only that the member is behind with applying its log.
        if (text.contains("too many requests")) {
            return Kind.UNREACHABLE;
        }
        return switch (code) {
            case NOT_FOUND -> Kind.LEASE_GONE;
            case OUT_OF_RANGE -> text.contains("compacted") ? Kind.COMPACTED : Kind.REFUSED;
            case INVALID_ARGUMENT, ALREADY_EXISTS, RESOURCE_EXHAUSTED, FAILED_PRECONDITION, UNIMPLEMENTED ->
                Kind.REFUSED;
            default -> Kind.UNREACHABLE;
        };
    }
}
