package dev.muster.tests.node;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.Registry;
import dev.muster.node.Dispatch;
import dev.muster.node.Operation;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.ShutdownPolicy;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** A node in a process of its own. It prints each call that it runs, and its report on SIGTERM. */
public final class NodeProvider {
    private NodeProvider() {}

    public static void main(String[] args) throws InterruptedException {
        Node node = Loopback.node(args.length > 3 ? args[3] : "tcp")
                .join(Registry.open(args[0]))
                .start();
        CountDownLatch release = new CountDownLatch(1);
        node.handle(NodeFixture.WORK, request -> {
            System.out.println("ran " + request.body());
            LockSupport.parkNanos(MILLISECONDS.toNanos(Long.parseLong(args[4])));
            return request.body();
        });
        node.handle(Operation.text("wait"), request -> {
            System.out.println("waiting " + request.body());
            release.await();
            return request.body().equals("then call")
                    ? node.service("other").call(NodeFixture.WORK, "called")
                    : request.body();
        });
        node.handleStream(Operation.text("count"), (request, numbers) -> {
            numbers.send("0");
            release.await();
            IntStream.range(1, Integer.parseInt(request.body())).forEach(i -> numbers.send(String.valueOf(i)));
        });
        node.handle(Operation.text("release"), Dispatch.inline().duringDrain(), request -> {
            release.countDown();
            return null;
        });
        node.handle(
                Operation.text("call"), request -> node.service(request.body()).call(NodeFixture.WORK, "called"));
        node.serve(args[1]);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                System.out.println("report " + node.shutdown(ShutdownPolicy.timeout(Duration.parse(args[2]))));
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }));
        System.out.println("peer " + node.peerInfo().toJson());
        new CountDownLatch(1).await();
    }
}
