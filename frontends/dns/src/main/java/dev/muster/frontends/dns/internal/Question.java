package dev.muster.frontends.dns.internal;

import dev.muster.discovery.internal.registry.Rules;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** What a name within one of the zones asks for. */
sealed interface Question {
    /** The first of these that exists, with only the endpoints that have its tag. There may be none. */
    record OfService(List<Candidate> candidates) implements Question {}

    record Candidate(ServiceKey service, Optional<String> tag) {}

    /** The target of an SRV record, which spells out its own address. */
    record OfAddress(InetAddress address) implements Question {}

    /** A name that only has names below it. NXDOMAIN would tell a resolver that those do not exist either. */
    record OfParent() implements Question {}

    Question PARENT = new OfParent();
    Question NOTHING = new OfService(List.of());

    /** For {@code NAME[.NAMESPACE].muster} and {@code _NAME._tcp[.NAMESPACE].muster}. The labels are in lower case, and lack the zone. */
    static Question inMuster(List<String> labels, Predicate<String> isNamespace) {
        if (labels.isEmpty()
                || labels.equals(List.of("addr"))
                || (labels.size() <= 2 && labels.getFirst().equals("_tcp"))) {
            return PARENT;
        }
        if (labels.size() == 2
                && labels.getLast().equals("addr")
                && address(labels.getFirst()).isPresent()) {
            return address(labels.getFirst()).get();
        }
        List<String> plain = new ArrayList<>(labels);
        if (labels.getFirst().startsWith("_") && plain.remove("_tcp")) {
            plain.set(0, plain.getFirst().substring(1));
        }
        // A service's name may have dots, but must not capture the names of another namespace that way.
        List<Candidate> candidates = new ArrayList<>(1);
        if (plain.size() > 1 && isNamespace.test(plain.getLast())) {
            add(candidates, plain.getLast(), plain.subList(0, plain.size() - 1), Optional.empty());
        } else {
            add(candidates, ServiceKey.DEFAULT_NAMESPACE, plain, Optional.empty());
        }
        return new OfService(candidates);
    }

    /** For {@code [TAG.]NAME.service[.DC].consul} and {@code _NAME._TAG[.service][.DC].consul}, which are in the default namespace. */
    static Question inConsul(List<String> all, String datacenter) {
        List<String> labels = without(
                all.size() > 1 && all.get(all.size() - 2).equals(datacenter) ? without(all, "dc") : all, datacenter);
        if (labels.isEmpty()
                || (labels.size() == 1
                        && (Set.of("service", "addr", "dc").contains(labels.getFirst())
                                || labels.getFirst().startsWith("_")))) {
            return PARENT;
        }
        if (labels.size() == 2 && labels.getLast().equals("addr")) {
            return address(labels.getFirst()).orElse(NOTHING);
        }
        List<String> name = without(labels, "service");
        List<Candidate> candidates = new ArrayList<>(2);
        if (name.size() == 2 && name.stream().allMatch(label -> label.startsWith("_"))) {
            Optional<String> tag = Optional.of(name.getLast().substring(1)).filter(given -> !given.equals("tcp"));
            add(
                    candidates,
                    ServiceKey.DEFAULT_NAMESPACE,
                    List.of(name.getFirst().substring(1)),
                    tag);
        } else if (name.size() == 1 && name.getFirst().startsWith("_")) {
            return PARENT;
        } else if (name.size() < labels.size()) {
            add(candidates, ServiceKey.DEFAULT_NAMESPACE, name, Optional.empty());
            add(
                    candidates,
                    ServiceKey.DEFAULT_NAMESPACE,
                    List.of(name.getLast()),
                    Optional.of(String.join(".", name.subList(0, name.size() - 1)))
                            .filter(tag -> !tag.isEmpty()));
        }
        return new OfService(candidates);
    }

    private static List<String> without(List<String> labels, String last) {
        return !labels.isEmpty() && labels.getLast().equals(last) ? labels.subList(0, labels.size() - 1) : labels;
    }

    private static void add(List<Candidate> candidates, String namespace, List<String> labels, Optional<String> tag) {
        String name = labels.size() == 1 ? labels.getFirst() : String.join(".", labels);
        if (Rules.isService(name)) {
            candidates.add(new Candidate(new ServiceKey(namespace, name), tag));
        }
    }

    private static Optional<Question> address(String hex) {
        try {
            return Optional.of(
                    new OfAddress(InetAddress.getByAddress(HexFormat.of().parseHex(hex))));
        } catch (IllegalArgumentException | UnknownHostException notAnAddress) {
            return Optional.empty();
        }
    }
}
