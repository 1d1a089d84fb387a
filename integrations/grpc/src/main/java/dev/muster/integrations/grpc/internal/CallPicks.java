package dev.muster.integrations.grpc.internal;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.Pick;
import dev.muster.discovery.internal.concurrent.Deadline;
import io.grpc.ClientStreamTracer;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Status;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Closes each call's {@link Pick}: a unary call's when it ends, and a stream's once it is on the wire, where a graceful
 * server shutdown waits for it. Thread-safe.
 *
 * <p>gRPC reports the end of every call that it sent. It says nothing when it drops a pick first, because the connection
 * has just gone or the call was cancelled while it waited. So a Pick that stays unsent is closed by {@link #sweep}.
 */
final class CallPicks {
    /** gRPC keeps a closed subchannel usable this long, for picks that are under way. */
    static final Duration LONGEST_UNSENT = Duration.ofSeconds(5);

    private final MonotonicClock clock;
    private final Set<Call> unsent = ConcurrentHashMap.newKeySet();

    CallPicks(MonotonicClock clock) {
        this.clock = clock;
    }

    ClientStreamTracer.Factory track(Pick pick, MethodType type) {
        Call call = new Call(pick, type);
        unsent.add(call);
        return new ClientStreamTracer.Factory() {
            @Override
            public ClientStreamTracer newClientStreamTracer(ClientStreamTracer.StreamInfo info, Metadata headers) {
                return call;
            }
        };
    }

    void sweep() {
        for (Call call : List.copyOf(unsent)) {
            if (call.sendBy.hasPassed() && unsent.remove(call)) {
                call.pick.close();
            }
        }
    }

    private final class Call extends ClientStreamTracer {
        private final Pick pick;
        private final MethodType type;
        private final Deadline sendBy = Deadline.after(LONGEST_UNSENT, clock);

        Call(Pick pick, MethodType type) {
            this.pick = pick;
            this.type = type;
        }

        @Override
        public void outboundHeaders() {
            unsent.remove(this);
            if (type != MethodType.UNARY) {
                pick.close();
            }
        }

        @Override
        public void streamClosed(Status status) {
            unsent.remove(this);
            if (status.getCode() == Status.Code.UNAVAILABLE) {
                pick.reportFailure();
            }
            pick.close();
        }
    }
}
