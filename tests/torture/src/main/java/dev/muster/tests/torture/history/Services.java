package dev.muster.tests.torture.history;

import dev.muster.discovery.Endpoint;
import java.util.List;
import java.util.stream.Collectors;

/** The services of a run. Each endpoint carries a label, by which the history knows it. */
public final class Services {
    /** The providers' nodes, which the hub probes. The label is the process's name. */
    public static final String NODES = "nodes";

    /** The providers again, as plain endpoints that live by their TTL. */
    public static final String HOLDS = "holds";

    /** What the clerks write. The label is {@code id:version}. */
    public static final String LEDGER = "ledger";

    /** Plain endpoints that the providers list and withdraw all the time. Each listing has a label of its own. */
    public static final String CHURN = "churn";

    /** The services whose lists are audited. */
    public static final List<String> ALL = List.of(NODES, HOLDS, LEDGER);

    public static final String LABEL = "label";

    private Services() {}

    public static String label(Endpoint endpoint) {
        return endpoint.metadata().getOrDefault(LABEL, "unlabelled");
    }

    public static String labels(List<Endpoint> endpoints) {
        return endpoints.stream().map(Services::label).sorted().collect(Collectors.joining(","));
    }
}
