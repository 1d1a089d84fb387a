package dev.muster.hub.client.internal.http;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A response's body, read chunk by chunk with a timeout on each. The JDK's own timeout does not fit: it leaves bodies
 * unbounded in some releases, and cuts healthy streams in others. One chunk is asked for at a time.
 */
final class ResponseBody implements HttpResponse.BodySubscriber<ResponseBody> {
    /** No answer or event may be larger: room for a service of the most registrations that a hub takes by default. */
    static final int MAX_BYTES = 256 * 1024 * 1024;

    private static final byte[] END = {};

    private final BlockingQueue<Object> arrivals = new LinkedBlockingQueue<>();
    private volatile Flow.@Nullable Subscription subscription;
    private volatile Runnable onArrival = () -> {};
    private volatile boolean closed;
    private volatile boolean complete;

    @Override
    public CompletionStage<ResponseBody> getBody() {
        return CompletableFuture.completedFuture(this);
    }

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
        this.subscription = subscription;
        if (closed) {
            subscription.cancel();
        } else {
            subscription.request(1);
        }
    }

    @Override
    public void onNext(List<ByteBuffer> buffers) {
        ByteBuffer chunk = ByteBuffer.allocate(
                buffers.stream().mapToInt(ByteBuffer::remaining).sum());
        buffers.forEach(chunk::put);
        arrive(chunk.array());
    }

    @Override
    public void onError(Throwable failure) {
        arrive(failure);
    }

    @Override
    public void onComplete() {
        complete = true;
        arrive(END);
    }

    private void arrive(Object next) {
        arrivals.add(next);
        onArrival.run();
    }

    void onArrival(Runnable listener) {
        onArrival = listener;
    }

    boolean isReadable() {
        return !arrivals.isEmpty();
    }

    /** The next bytes, or null at the end of the body. */
    byte @Nullable [] read(Duration timeout) throws IOException, TimeoutException, InterruptedException {
        Object next = arrivals.poll(timeout.toNanos(), NANOSECONDS);
        if (next == null) {
            throw new TimeoutException();
        }
        if (next instanceof Throwable failure) {
            arrivals.add(failure);
            throw new IOException(Text.describe(failure), failure);
        }
        if (END.equals(next)) {
            arrivals.add(END);
            return null;
        }
        requireNonNull(subscription).request(1);
        return (byte[]) next;
    }

    byte[] readAll(Deadline deadline) throws IOException, TimeoutException, InterruptedException {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        for (byte[] chunk = read(deadline.remaining()); chunk != null; chunk = read(deadline.remaining())) {
            if (all.size() + chunk.length > MAX_BYTES) {
                throw new IOException("the answer is over 256 MiB");
            }
            all.writeBytes(chunk);
        }
        return all.toByteArray();
    }

    /** Any thread may close, which wakes the reader. An unfinished body takes its connection with it. */
    void close() {
        closed = true;
        Flow.Subscription active = subscription;
        if (active != null && !complete) {
            active.cancel();
        }
        arrive(new IOException("the stream was closed"));
    }
}
