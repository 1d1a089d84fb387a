package dev.muster.frontends.consul.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.tests.fuzz.Target;
import java.util.List;

public final class ConsulFrontendTargets {
    private ConsulFrontendTargets() {}

    public static List<Target<?>> all() {
        return List.of(
                Target.ofText("frontends/consul/duration", GoDuration::parse)
                        .fromText("1h30m", "0.5s", "120000ms", "0"),
                Target.ofBytes("frontends/consul/service", input -> {
                            ServiceDefinition service =
                                    ServiceDefinition.read(Fields.of(Json.parse(input)), "10.0.0.1");
                            service.checks().stream()
                                    .filter(check -> check.probe() != null)
                                    .forEach(check -> ProbeTarget.of(service, check.probe()));
                            return service.in(ServiceKey.of("web"));
                        })
                        .writtenBy(
                                registration -> registration.origin().details().getBytes(UTF_8))
                        .fromText("""
                                {"Name":"web","ID":"w","Address":"web.example","Port":80,"Tags":["a,b"],"Meta":{"zone":"a"},"Weights":{"Passing":2,"Warning":1},
                                "Check":{"TTL":"10s","Status":"warning","DeregisterCriticalServiceAfter":"2m"},
                                "Checks":[{"HTTP":"https://localhost:81/a?b","Interval":"5s","TLSSkipVerify":true},{"TCP":"web.example:80","Interval":1000000000}]}"""));
    }
}
