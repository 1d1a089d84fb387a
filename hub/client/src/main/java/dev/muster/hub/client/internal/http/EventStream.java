package dev.muster.hub.client.internal.http;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.discovery.internal.text.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** An open event stream from one hub. For one reader; any thread may close it. */
public final class EventStream implements AutoCloseable {
    private final ServerAddress host;
    private final ResponseBody body;
    private final EventParser parser = new EventParser(ResponseBody.MAX_BYTES);
    private Duration silenceLimit;
    private Deadline silentAt;

    EventStream(ServerAddress host, ResponseBody body, Duration silenceLimit) {
        this.host = host;
        this.body = body;
        this.silenceLimit = silenceLimit;
        this.silentAt = Deadline.after(silenceLimit);
    }

    public ServerAddress host() {
        return host;
    }

    public void limitSilence(Duration limit) {
        silenceLimit = limit;
        silentAt = Deadline.after(limit);
    }

    /** Lets a reader wait without a thread. The listener must not block, and runs when the stream turns readable. */
    public void onReadable(Runnable listener) {
        body.onArrival(listener);
    }

    public boolean isReadable() {
        return body.isReadable();
    }

    public Duration untilSilent() {
        return silentAt.remaining();
    }

    /**
     * The events that arrive next, together; none if the timeout passes or only a keep-alive came.
     *
     * @throws RegistryException if the stream has ended or been silent too long
     */
    public List<EventParser.Event> next(Duration timeout) throws InterruptedException {
        try {
            byte[] bytes = body.read(Deadline.shorter(timeout, silentAt.remaining()));
            if (bytes == null) {
                throw broken("ended", null);
            }
            limitSilence(silenceLimit);
            return parser.feed(bytes);
        } catch (TimeoutException e) {
            if (silentAt.hasPassed()) {
                throw broken("was silent for " + Text.duration(silenceLimit), e);
            }
            return List.of();
        } catch (IOException | MalformedException e) {
            throw broken("broke: " + Text.describe(e), e);
        }
    }

    public RegistryException broken(String how, @Nullable Throwable cause) {
        return new RegistryException("the watch on the hub at " + host + " " + how, cause);
    }

    @Override
    public void close() {
        body.close();
    }
}
