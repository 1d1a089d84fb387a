package dev.muster.tests.backends;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Registry;
import dev.muster.discovery.etcd.EtcdRegistries;
import dev.muster.tests.servers.EtcdCluster;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.ClientBuilder;
import java.time.Duration;

/** The three ways to use etcd: by a URI, over an application's client, and as a hub's store. */
abstract class EtcdFixture extends BackendFixture {
    static final String PASSWORD = "hunter2";
    static final String LOGIN = "app:" + PASSWORD + "@";
    static final String CHEAP_LOGINS = "--bcrypt-cost=4";

    EtcdCluster etcd;

    void requireLogin() {
        etcd.requireLogin("app", PASSWORD, "/muster/");
    }

    static ClientBuilder jetcd(String hosts) {
        return Client.builder().target("ip:///" + hosts);
    }

    static ClientBuilder withLogin(ClientBuilder client) {
        return client.user(ByteSequence.from("app", UTF_8)).password(ByteSequence.from(PASSWORD, UTF_8));
    }

    Registry over(ClientBuilder client) {
        return closing(EtcdRegistries.over(closing(client.build()), "/muster"));
    }

    /** A client of a new hub whose store is at this URI. */
    Registry hubOn(String store) {
        set("store", store);
        startEmpty();
        closing(hub);
        return client();
    }

    /** A Hold in {@code s} that renews every two seconds or so, and notes what goes wrong. */
    Hold hold(Registry registry, Endpoint endpoint) {
        return closing(Hold.builder(registry, "s", endpoint)
                .ttl(Duration.ofSeconds(5))
                .withdrawalDelay(Duration.ZERO)
                .onError(errors::add)
                .start());
    }
}
