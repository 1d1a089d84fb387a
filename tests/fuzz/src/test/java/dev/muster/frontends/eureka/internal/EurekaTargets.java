package dev.muster.frontends.eureka.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.tests.fuzz.Target;
import java.io.ByteArrayInputStream;
import java.util.List;

public final class EurekaTargets {
    private static final String JSON = """
            {"instance":{"instanceId":"a:1","app":"web","hostName":"web.example","ipAddr":"10.0.0.1","status":"UP","overriddenstatus":"DOWN",
            "port":{"$":"80","@enabled":true},"securePort":443,"dataCenterInfo":{"name":"Amazon","metadata":{"availability-zone":"a"}},
            "leaseInfo":{"durationInSecs":10},"metadata":{"weight":"3","a b":"<"},"vipAddress":"web,w","lastDirtyTimestamp":"5"}}""";

    private EurekaTargets() {}

    private static Instance read(JsonValue document) {
        Instance instance = Instance.read(document.get("instance"));
        Target.requireSame(instance, Instance.of(instance.in(ServiceKey.of("web"))), "what is stored reads back");
        try {
            Xml.read(new ByteArrayInputStream(Format.XML.instance(instance)));
        } catch (MalformedException e) {
            throw new AssertionError("its XML is not well formed", e);
        }
        return instance;
    }

    public static List<Target<?>> all() {
        return List.of(
                Target.ofBytes("frontends/eureka/json", input -> read(Json.parse(input)))
                        .fromText(JSON),
                Target.ofBytes(
                                "frontends/eureka/xml",
                                input -> read(JsonValue.of(Xml.read(new ByteArrayInputStream(input)))))
                        .fromBytes(Format.XML.instance(read(Json.parse(JSON)))));
    }
}
