package dev.muster.frontends.dns.internal;

import dev.muster.tests.fuzz.Target;
import java.util.List;
import java.util.stream.Stream;

public final class DnsTargets {
    private DnsTargets() {}

    public static List<Target<?>> all() {
        return List.of(Target.ofText("frontends/dns/name", text -> {
                    List<String> labels = Stream.of(text.split("\\.", -1))
                            .filter(label -> !label.isEmpty())
                            .toList();
                    return List.of(Question.inMuster(labels, "staging"::equals), Question.inConsul(labels, "dc1"));
                })
                .fromText("_web._tcp.staging", "blue.web.service.dc1.dc", "0a000001.addr"));
    }
}
