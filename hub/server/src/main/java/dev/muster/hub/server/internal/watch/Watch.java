package dev.muster.hub.server.internal.watch;

import dev.muster.hub.server.internal.catalog.Subscriber;
import dev.muster.hub.server.internal.http.EventStream;
import java.util.concurrent.Executor;

/** One event stream's subscription to one service. Used only on the stream's event loop. */
abstract class Watch implements Subscriber {
    final EventStream stream;

    Watch(EventStream stream) {
        this.stream = stream;
    }

    /** Sends what was held back while the reader was stalled. */
    abstract void catchUp();

    @Override
    public final Executor executor() {
        return stream.loop();
    }

    @Override
    public final void missedChanges() {
        stream.write(CatalogJson.DISCONNECTED);
        stream.end();
    }
}
