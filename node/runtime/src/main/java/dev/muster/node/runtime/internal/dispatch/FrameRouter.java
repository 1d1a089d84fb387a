package dev.muster.node.runtime.internal.dispatch;

import dev.muster.node.runtime.internal.peer.PendingCalls;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;

/** Routes each frame that a transport reads: a request to its handler, and anything else to the call that it answers. */
public record FrameRouter(
        RequestDispatcher requests,
        PendingCalls calls,
        int maxFrameBytes,
        int maxConnections,
        long maxPartialFrameBytes)
        implements Transport.Receiver {
    @Override
    public void received(Frame frame, Transport.Source source) {
        if (frame.type() == Frame.Type.MESSAGE) {
            requests.received(frame, source);
        } else {
            calls.received(frame, source);
        }
    }
}
