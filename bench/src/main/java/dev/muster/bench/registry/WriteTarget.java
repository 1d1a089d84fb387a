package dev.muster.bench.registry;

import dev.muster.discovery.Endpoint;

/** A server in a process of its own, and how its HTTP API takes an endpoint. */
interface WriteTarget extends AutoCloseable {
    Daemon daemon();

    int port();

    default int writePort() {
        return port();
    }

    byte[] registration(String service, Endpoint endpoint);

    @Override
    default void close() {
        daemon().close();
    }
}
