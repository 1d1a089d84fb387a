package dev.muster.hub.server.internal.catalog;

import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/** Consecutive changes of one service. All its subscribers on one executor are given the same batch. */
public final class ChangeBatch extends Encodable<ChangeBatch> {
    private final Service service;
    private final List<Change.OfInstance> ofInstances = new ArrayList<>();
    private final List<Change.OfEndpoint> ofEndpoints = new ArrayList<>();

    ChangeBatch(Service service, List<Change> changes) {
        this.service = service;
        for (Change change : changes) {
            switch (change) {
                case Change.OfInstance instance -> ofInstances.add(instance);
                case Change.OfEndpoint endpoint -> ofEndpoints.add(endpoint);
            }
        }
    }

    public ServiceKey key() {
        return service.key;
    }

    /** A count that rises by the estimated heap of each member that the service replaces or removes. */
    public LongSupplier discardedBytes() {
        return service.discardedBytes::get;
    }

    public List<Change.OfInstance> ofInstances() {
        return ofInstances;
    }

    public List<Change.OfEndpoint> ofEndpoints() {
        return ofEndpoints;
    }
}
