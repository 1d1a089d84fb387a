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
import java.util.List;
import java.util.Locale;

/** What the demo's processes run. A provider stops in order on SIGTERM, and each stops at once if the demo dies. */
public final class MemberMain {
    /** Long enough that every restart finds calls in the middle of their work. */
    private static final Duration WORK = Duration.ofMillis(2);

    private MemberMain() {}

    public static void main(String[] args) throws InterruptedException {
        // It starts first, since a hub waits for the others without end.
        Thread watchdog = Thread.ofPlatform().daemon().start(MemberMain::haltWithTheDemo);
        if (args[0].equals("hub")) {
            startHub(List.of(args).subList(1, args.length));
        } else {
            Runtime.getRuntime().addShutdownHook(new Thread(startProvider(args[1])));
        }
        System.out.println("serving");
        watchdog.join();
    }

    private static void haltWithTheDemo() {
        try {
            System.in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException broken) {
            // The demo has gone, as it has when the pipe ends.
        }
        Runtime.getRuntime().halt(1);
    }

    /**
     * No caller is older than this cluster, so it needs no warm-up.
     *
     * @param settings each as {@code KEY=VALUE}
     */
    private static void startHub(List<String> settings) {
        HubConfig config = HubConfig.defaults().with("warm_up_ms", 0).with("node_socket", "off");
        for (String setting : settings) {
            String[] keyAndValue = setting.split("=", 2);
            config = config.with(keyAndValue[0], keyAndValue[1]);
        }
        Hub.builder(config).serve();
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
