package dev.muster.tests.frontends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.Programs;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Port;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** A hub with a port for each frontend that a test names. */
abstract class FrontendFixture extends HubFixture {
    static final Duration HOUR = Duration.ofHours(1);

    final Port xds = new Port(Ports.free());
    final Port dns = new Port(Ports.free());
    final Port consul = new Port(Ports.free());
    final Port eureka = new Port(Ports.free());

    FrontendFixture(String... protocols) {
        Map<String, Port> ports = Map.of("xds", xds, "dns", dns, "consul", consul, "eureka", eureka);
        Stream.of(protocols)
                .forEach(protocol -> set(protocol + "_port", ports.get(protocol).number()));
    }

    /** The address is only data. */
    Lease register(String service, String address, String... metadata) {
        Endpoint endpoint = Endpoint.parse(address);
        for (int i = 0; i < metadata.length; i += 2) {
            endpoint = metadata[i].equals("weight")
                    ? endpoint.withWeight(Integer.parseInt(metadata[i + 1]))
                    : endpoint.withMetadata(metadata[i], metadata[i + 1]);
        }
        return client().register(service, endpoint, HOUR);
    }

    Future<Withdrawal> withdraw(Lease lease) {
        return async(() -> client().withdraw(lease, Duration.ofSeconds(20)));
    }

    /** Each as its protocol and its state. */
    List<String> callers(String service) {
        return client().operator().callers(service).callers().stream()
                .map(caller -> caller.protocol() + " " + caller.state())
                .toList();
    }

    /** A native caller that has a call under way to one of the service's endpoints. */
    Pick pickOf(String service) {
        View view = closing(View.follow(client(), service));
        await().until(() -> !view.endpoints().isEmpty());
        return view.pick();
    }

    Child python(Map<String, String> environment, String script, Object... args) throws URISyntaxException {
        Path file = Path.of(getClass().getResource("/" + script).toURI());
        return closing(Child.start(
                command(Programs.find("python-clients", "python-clients"), "-u", file, List.of(args)), environment));
    }

    /** The output of a command that succeeds. */
    static List<String> run(Object... parts) throws InterruptedException {
        try (Child child = Child.start(command(parts), Map.of("CHECKPOINT_DISABLE", "1"))) {
            assertThat(child.awaitExit()).as("%s", child).isZero();
            return child.out();
        }
    }

    static List<String> command(Object... parts) {
        return Stream.of(parts)
                .flatMap(part -> part instanceof List<?> list ? list.stream() : Stream.of(part))
                .map(String::valueOf)
                .toList();
    }

    static String consulService(String name, String id, int port, String more) {
        return "{'Name':'%s','ID':'%s','Port':%d%s}".formatted(name, id, port, more.isEmpty() ? "" : "," + more);
    }

    /** Single quotes stand for double. */
    static JsonNode json(String text) {
        return Answer.parse(text.replace('\'', '"'));
    }

    static Answer put(Port port, String path, String body, String... headers) {
        return port.send("PUT", path, body, headers);
    }

    static String eurekaInstance(String app, String id, String status, String more) {
        return """
                {'instance':{'instanceId':'%s','app':'%s','hostName':'10.0.0.7','ipAddr':'10.0.0.7','status':'%s','port':{'$':8080,'@enabled':'true'},
                'vipAddress':'%s','dataCenterInfo':{'@class':'com.netflix.appinfo.InstanceInfo$DefaultDataCenterInfo','name':'MyOwn'}%s}}""".formatted(id, app, status, app.toLowerCase(Locale.ROOT), more.isEmpty() ? "" : "," + more);
    }

    static Answer fetch(Port port, String path, String... headers) {
        return port.get(
                "/eureka/" + path,
                Stream.concat(Stream.of("accept", "application/json"), Stream.of(headers))
                        .toArray(String[]::new));
    }
}
