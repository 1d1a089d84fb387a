package dev.muster.cli.demo;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Registry;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.ShutdownPolicy;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Locale;

/** What the demo's processes run. Each stops in order on SIGTERM, and at once if the demo dies. */
public final class MemberMain {
    /** Long enough that every restart finds calls in the middle of their work. */
    private static final Duration WORK = Duration.ofMillis(2);

    private MemberMain() {}

    public static void main(String[] args) throws IOException {
        Runnable stop = args[0].equals("hub")
                ? startHub(Integer.parseInt(args[1]), Integer.parseInt(args[2]))
                : startProvider(args[1]);
        Runtime.getRuntime().addShutdownHook(new Thread(stop));
        System.in.transferTo(OutputStream.nullOutputStream());
        Runtime.getRuntime().halt(1);
    }

    /** Nodes renew each second, not each ten, and every caller is known from the start, so the demo need not wait. */
    private static Runnable startHub(int publicPort, int controlPort) {
        HubConfig config = HubConfig.defaults()
                .withPorts(publicPort, controlPort)
                .with("heartbeat_interval_ms", 1000)
                .with("warm_up_ms", 0);
        Hub hub = Hub.builder(config).serve();
        System.out.println(
                hub.publicAddress().getPort() + " " + hub.controlAddress().getPort());
        return hub::close;
    }

    private static Runnable startProvider(String uri) {
        Records records = new Records();
        Node node = Node.builder().tcp("127.0.0.1", 0).join(Registry.open(uri)).start();
        node.handle(Load.PLACE_ORDER, request -> {
            Thread.sleep(WORK);
            records.note(Integer.parseInt(request.body()));
            return request.body();
        });
        node.serve(Demo.SERVICE);
        System.out.println("serving");
        return () -> {
            try {
                Withdrawal left = requireNonNull(
                        node.shutdown(ShutdownPolicy.standard()).withdrawals().get(Demo.SERVICE));
                System.out.println("withdrawal " + left.outcome().name().toLowerCase(Locale.ROOT));
                System.out.println(records.toLine());
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        };
    }
}
