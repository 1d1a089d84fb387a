package dev.muster.bench.node;

import dev.muster.node.Dispatch;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.StreamReader;
import dev.muster.node.Target;
import dev.muster.node.runtime.Node;
import io.etcd.jetcd.Client;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;

/** Muster with its default settings, but for the transport and how the handler is run. */
record MusterContender(String transport, Dispatch dispatch) implements Contender {
    private static final Operation<byte[], byte[]> ECHO = Operation.bytes("echo");
    private static final Operation<byte[], byte[]> ITEMS = Operation.bytes("items");

    @Override
    public String serve() {
        Node node = Node.builder().transport(Wires.open(transport)).start();
        node.handle(ECHO, dispatch, Message::body);
        node.handleStream(ITEMS, (request, replies) -> {
            for (Items items = new Items(); items.hasNext(request.body()); ) {
                replies.send(items.next());
            }
        });
        return node.peerInfo().toJson();
    }

    @Override
    public Client connect(String server) {
        Target target = Node.builder().transport(Wires.open(transport)).start().peer(PeerInfo.fromJson(server));
        return new Client() {
            @Override
            public Future<Long> stream(byte[] request) {
                FutureTask<Long> reading = new FutureTask<>(() -> {
                    Items items = new Items();
                    try (StreamReader<byte[]> replies = target.stream(ITEMS, request)) {
                        replies.forEach(items::check);
                    }
                    return items.count();
                });
                Thread.startVirtualThread(reading);
                return reading;
            }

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
