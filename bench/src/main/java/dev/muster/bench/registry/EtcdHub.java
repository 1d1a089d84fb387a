package dev.muster.bench.registry;

import dev.muster.bench.Jvm;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.EtcdCluster;
import java.util.Map;

/** A hub with the default settings on etcd, in a process of its own that ends with its input. */
record EtcdHub(Child process, int publicPort, int controlPort) implements AutoCloseable {
    /** Returns once it is about to ask for the prefix. */
    static EtcdHub standBy(EtcdCluster etcd, int publicPort, int controlPort) throws InterruptedException {
        Child process =
                Child.start(Jvm.command(512, EtcdHub.class, etcd.hosts(), "" + publicPort, "" + controlPort), Map.of());
        process.awaitLine("starting");
        return new EtcdHub(process, publicPort, controlPort);
    }

    EtcdHub awaitReady() throws InterruptedException {
        process.awaitLine("ready");
        return this;
    }

    @Override
    public void close() {
        process.close();
        process.err().forEach(System.err::println);
    }

    public static void main(String[] args) throws InterruptedException {
        Thread.ofVirtual().name("input").start(Jvm::exitWithInput);
        HubConfig config = HubConfig.defaults()
                .with("store", "etcd://" + args[0])
                .with("standby", true)
                .with("public_port", args[1])
                .with("control_port", args[2]);
        System.out.println("starting");
        Hub hub = Hub.builder(config).serve();
        System.out.println("ready");
        hub.runUntilSignal();
    }
}
