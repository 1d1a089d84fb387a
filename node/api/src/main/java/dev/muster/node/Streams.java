package dev.muster.node;

/**
 * Streams whose two ends are set up apart: the reader makes an anchor, and passes its handle to producers in any message.
 * For a request with a stream of replies, {@link Target#stream} is shorter. Failures are {@link StreamException}s.
 */
public interface Streams {
    /** An anchor for one producer at a time. */
    <T> Anchor<T> anchor(Codec<T> items);

    /** An anchor for any number of producers at once. It is finished when it has been stopped and they have all left. */
    <T> Anchor<T> sharedAnchor(Codec<T> items);

    /** As {@link #sharedAnchor(Codec)}, and finished as soon as this many producers have come and gone. */
    <T> Anchor<T> sharedAnchor(Codec<T> items, int producers);

    /** Asks an anchor's node to take a producer, which it refuses while it drains. That node's address must be known or findable. */
    <T> StreamSender<T> attach(StreamHandle anchor, Codec<T> items);

    /** Starts a stream that was {@linkplain Anchor#prebind pre-bound}. If the ticket is no longer good, a later send fails. */
    <T> StreamSender<T> open(StreamHandle anchor, StreamTicket ticket, Codec<T> items);

    /** Starts the lifetime of an anchor with no producer afresh. One that has expired stays so, and is not reported. */
    void renew(StreamHandle anchor);

    /** As {@link #renew(StreamHandle)}, for a ticket that has yet to be used. */
    void renew(StreamHandle anchor, StreamTicket ticket);

    /** This node's anchors and senders that have not ended. */
    int count();
}
