package dev.muster.hub.server.internal.catalog;

import java.util.ArrayList;
import java.util.List;

/** Consecutive changes of one service. All its subscribers on one executor are given the same batch. */
public final class ChangeBatch extends Encodable<ChangeBatch> {
    private final ServiceKey key;
    private final List<Change.OfInstance> ofInstances = new ArrayList<>();
    private final List<Change.OfEndpoint> ofEndpoints = new ArrayList<>();

    ChangeBatch(ServiceKey key, List<Change> changes) {
        this.key = key;
        for (Change change : changes) {
            switch (change) {
                case Change.OfInstance instance -> ofInstances.add(instance);
                case Change.OfEndpoint endpoint -> ofEndpoints.add(endpoint);
            }
        }
    }

    public ServiceKey key() {
        return key;
    }

    public List<Change.OfInstance> ofInstances() {
        return ofInstances;
    }

    public List<Change.OfEndpoint> ofEndpoints() {
        return ofEndpoints;
    }
}
