package dev.muster.node;

/** Serves an {@link Operation} whose replies are a stream. */
@FunctionalInterface
public interface StreamHandler<I, O> {
    /**
     * Runs on a virtual thread of its own. The stream is finished when this returns. Whatever it throws fails the reader,
     * after the items sent before.
     */
    void handle(Message<I> request, StreamSender<O> replies) throws Exception;
}
