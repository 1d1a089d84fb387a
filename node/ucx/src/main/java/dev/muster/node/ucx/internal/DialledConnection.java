package dev.muster.node.ucx.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.runtime.internal.transport.Outbox;
import dev.muster.node.runtime.internal.transport.Outboxes;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An outbound connection. UCX takes sends before it has reached anyone, so no frame is claimed until the peer has answered. */
abstract class DialledConnection implements Outbox.Sink {
    final Link link;
    final long number;
    final Outbox outbox;

    private @Nullable Deadline answerDue = Deadline.after(Outboxes.CONNECT_TIMEOUT);

    DialledConnection(Link link, long number, Outbox outbox) {
        this.link = link;
        this.number = number;
        this.outbox = outbox;
    }

    /** Sends what the peer will answer. */
    abstract void greet();

    final void begin() {
        if (outbox.dialling(this)) {
            link.dialled.put(number, this);
            greet();
        }
    }

    /** Returns whether this was the answer to the greeting. */
    final boolean answered() {
        if (answerDue == null) {
            return false;
        }
        answerDue = null;
        outbox.connected();
        return true;
    }

    final void tick() {
        if (answerDue != null && answerDue.hasPassed()) {
            outbox.end(new IOException("cannot connect by UCX: no answer came"));
        }
    }

    static void end(List<Transport.Outgoing> frames, @Nullable IOException failure) {
        if (failure == null) {
            frames.forEach(Transport.Outgoing::written);
        } else {
            frames.forEach(frame -> frame.failed(failure));
        }
    }
}
