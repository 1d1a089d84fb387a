package dev.muster.bench.node;

import dev.muster.node.Dispatch;
import java.io.IOException;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/** One library with one setting, as a server and a client that echo and stream bytes on loopback. */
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

    /** By the name in the report, or the key of one of Muster's transports. */
    static Contender named(String name) {
        return switch (name) {
            case "Muster" -> named("tcp");
            case "Muster inline" -> new MusterContender("tcp", Dispatch.inline());
            case "grpc-java direct" -> new GrpcContender(true);
            case "grpc-java default" -> new GrpcContender(false);
            default -> new MusterContender(name, Dispatch.virtualThread());
        };
    }
}
