package dev.muster.bench;

import dev.muster.node.Dispatch;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.Target;
import dev.muster.node.runtime.Node;
import java.util.function.Consumer;

/** Muster with its default settings, but for how the handler is run. */
record MusterContender(Dispatch dispatch) implements Contender {
    private static final Operation<byte[], byte[]> ECHO = Operation.bytes("echo");

    @Override
    public String serve() {
        Node node = Node.builder().tcp("127.0.0.1", 0).start();
        node.handle(ECHO, dispatch, Message::body);
        return node.peerInfo().toJson();
    }

    @Override
    public Client connect(String server) {
        Target target = Node.builder().tcp("127.0.0.1", 0).start().peer(PeerInfo.fromJson(server));
        return new Client() {
            @Override
            public byte[] call(byte[] request) {
                return target.call(ECHO, request);
            }

            @Override
            public void callAsync(byte[] request, Consumer<byte[]> onReply, Consumer<Throwable> onFailure) {
                var unused = target.callAsync(ECHO, request).whenComplete((reply, failure) -> {
                    if (failure == null) {
                        onReply.accept(reply);
                    } else {
                        onFailure.accept(failure);
                    }
                });
            }
        };
    }
}
