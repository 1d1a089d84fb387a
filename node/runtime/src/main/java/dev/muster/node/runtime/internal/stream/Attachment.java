package dev.muster.node.runtime.internal.stream;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.StreamException;
import dev.muster.node.StreamHandle;
import dev.muster.node.internal.Handles;
import dev.muster.node.internal.StreamTerms;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One producer's place at an anchor: reserved by an attach or a ticket, opened by its data path, and watched for silence. */
public final class Attachment {
    private static final int SILENT_INTERVALS = 3;

    final Mailbox mailbox;
    final StreamTerms terms;
    final long producer;
    private final SystemMessenger messenger;

    /** Who to tell of a stop or a cancel. Null for a ticket, unless an attach has taken it over. */
    private @Nullable StreamHandle remote;

    private @Nullable ReceivePath path;

    /** When the ticket expires, until it is claimed; from then on, the end of the present interval. */
    private Deadline due;

    private boolean claimed;
    private boolean holdsDrain;
    private boolean stopping;
    private boolean ended;
    private int silentIntervals;
    private volatile boolean heard;

    Attachment(SystemMessenger messenger, Mailbox mailbox, StreamTerms terms, long producer, Duration lifetime) {
        this.messenger = messenger;
        this.mailbox = mailbox;
        this.terms = terms;
        this.producer = producer;
        this.due = messenger.deadlineAfter(lifetime);
    }

    public StreamTerms terms() {
        return terms;
    }

    /** Has a drain wait for this stream. */
    synchronized void holdDrain() {
        if (!holdsDrain && !ended) {
            holdsDrain = true;
            messenger.holdDrain();
        }
    }

    /** Returns false if a producer has it already. */
    synchronized boolean claim(StreamHandle by) {
        if (claimed || ended) {
            return false;
        }
        remote = by;
        startWatching();
        return true;
    }

    synchronized boolean isClaimedBy(StreamHandle by) {
        return by.equals(remote);
    }

    synchronized boolean wasOpened() {
        return path != null;
    }

    /** Starts the watchdog, since the producer has said that it will open the stream. */
    synchronized void expect() {
        if (!claimed) {
            startWatching();
        }
    }

    private void startWatching() {
        claimed = true;
        due = messenger.deadlineAfter(terms.heartbeat());
        holdDrain();
    }

    synchronized void renew(Duration lifetime) {
        if (!claimed && !due.hasPassed()) {
            due = messenger.deadlineAfter(lifetime);
        }
    }

    /** Returns false if it has been opened before, or has ended. */
    public boolean open(ReceivePath opened) {
        synchronized (this) {
            if (path != null || ended) {
                return false;
            }
            path = opened;
            heard = true;
            startWatching();
            if (!stopping) {
                return true;
            }
        }
        stop();
        return true;
    }

    /** Notes that the producer is alive, when what it sent cannot be delivered yet. */
    public void heard() {
        heard = true;
    }

    /** Keeps the list, with no copy. A terminal frame ends the attachment, and what follows one is dropped. */
    public void deliver(List<byte[]> frames) {
        heard = true;
        mailbox.deliver(this, frames);
    }

    /** Ends the attachment as dropped, after what has arrived. */
    public void drop(String why) {
        mailbox.deliver(this, List.of(StreamFrames.broken(why)));
        cancel();
    }

    void taken(int frames, long bytes) {
        ReceivePath open = path();
        if (open != null) {
            open.taken(frames, bytes);
        }
    }

    private synchronized @Nullable ReceivePath path() {
        return path;
    }

    /** A producer that has yet to open its path is told when it does. */
    void stop() {
        ReceivePath open;
        synchronized (this) {
            stopping = true;
            open = path;
        }
        if (open != null) {
            open.stop();
            tell(Senders.STOP);
        }
    }

    /** Tells the producer that nobody reads. */
    void cancel() {
        end();
        tell(Senders.CANCEL);
    }

    private void tell(String handler) {
        StreamHandle to;
        synchronized (this) {
            to = remote;
        }
        if (to != null) {
            messenger.sendBestEffort(
                    to.owner(), handler, Json.object("sender_stream_id", Handles.unsigned(to.number())));
        }
    }

    void end() {
        ReceivePath open;
        boolean heldDrain;
        synchronized (this) {
            if (ended) {
                return;
            }
            ended = true;
            open = path;
            heldDrain = holdsDrain;
        }
        if (open != null) {
            open.close();
        }
        if (heldDrain) {
            messenger.releaseDrain();
        }
    }

    /** For the sweeping thread. Each interval starts when the last was seen to end, so a pause of this process counts as only one. */
    void sweep() {
        ReceivePath open = path();
        if (open != null && open.isSevered()) {
            drop("its connection was lost");
        } else if (hasExpired()) {
            mailbox.abandon(new StreamException(StreamException.Reason.TIMED_OUT, "no producer used the ticket", null));
        } else if (intervalEnded() && hasBeenSilent(open != null && open.isHeldBack())) {
            drop("nothing came from it for " + Text.duration(terms.heartbeat().multipliedBy(SILENT_INTERVALS)));
        }
    }

    private synchronized boolean hasExpired() {
        return !claimed && due.hasPassed();
    }

    private synchronized boolean intervalEnded() {
        return claimed && due.hasPassed();
    }

    private synchronized boolean hasBeenSilent(boolean excused) {
        due = messenger.deadlineAfter(terms.heartbeat());
        silentIntervals = heard || excused ? 0 : silentIntervals + 1;
        heard = false;
        return silentIntervals >= SILENT_INTERVALS;
    }
}
