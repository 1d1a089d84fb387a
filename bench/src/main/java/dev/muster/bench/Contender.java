package dev.muster.bench;

import dev.muster.node.Dispatch;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/** One library with one setting, as a server and a client that echo and stream bytes over loopback TCP. */
interface Contender {
    /** Starts serving, and returns what a client needs to find it. */
    String serve() throws IOException;

    Client connect(String server);

    interface Client {
        byte[] call(byte[] request);

        /** Exactly one of the callbacks is called. */
        void callAsync(byte[] request, Consumer<byte[]> onReply, Consumer<Throwable> onFailure);

        /** Reads and checks one stream of {@link Items}, and gives their number. */
        Future<Long> stream(byte[] request);
    }

    /** By the name in the report. */
    static Map<String, Contender> all() {
        Map<String, Contender> all = new LinkedHashMap<>();
        all.put("muster", new MusterContender(Dispatch.virtualThread()));
        all.put("muster-inline", new MusterContender(Dispatch.inline()));
        all.put("grpc-direct", new GrpcContender(true));
        all.put("grpc-default", new GrpcContender(false));
        return all;
    }
}
