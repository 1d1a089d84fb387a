package dev.muster.bench.registry;

import dev.muster.bench.BareHttp;
import dev.muster.bench.Jvm;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.json.Json;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.Scratch;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** One Eureka server, from {@code bench/eureka}. */
record Eureka(Daemon daemon, int port) implements HttpRegistry {
    private static Path jars() {
        return Jvm.root().resolve(".local/bench-eureka");
    }

    static Eureka start(String... options) throws IOException {
        int port = Ports.free();
        List<String> command = new ArrayList<>(List.of(
                Jvm.java(), "-cp", jars() + "/*", "dev.muster.bench.eureka.EurekaServer", "--server.port=" + port));
        command.addAll(List.of(options));
        Daemon daemon = new Daemon(new Scratch(), Map.of(), command);
        return new Eureka(daemon.awaitReady(port, "/eureka/apps", "applications"), port);
    }

    static String version() throws IOException {
        try (DirectoryStream<Path> core = Files.newDirectoryStream(jars(), "eureka-core-[0-9]*.jar")) {
            return core.iterator().next().getFileName().toString().replaceAll("eureka-core-|\\.jar", "");
        }
    }

    @Override
    public byte[] registration(String service, Endpoint endpoint) {
        return BareHttp.request(
                "POST",
                "/eureka/apps/" + service.toUpperCase(Locale.ROOT),
                Json.text(Json.object(
                        "instance",
                        Json.object(
                                "instanceId", endpoint.id(),
                                "app", service,
                                "hostName", endpoint.host(),
                                "ipAddr", endpoint.host(),
                                "status", "UP",
                                "port", Json.object("$", endpoint.port(), "@enabled", "true"),
                                "metadata", endpoint.metadata(),
                                "leaseInfo", Json.object("durationInSecs", LONG_TTL.toSeconds()),
                                "dataCenterInfo",
                                        Json.object(
                                                "@class",
                                                "com.netflix.appinfo.InstanceInfo$DefaultDataCenterInfo",
                                                "name",
                                                "MyOwn")))));
    }

    @Override
    public String lookupPath() {
        return "/eureka/apps/%s";
    }
}
