package dev.muster.hub.testkit;

import dev.muster.hub.server.spi.HubStore;

class FaultStoreTest extends HubStoreContract {
    @Override
    protected HubStore open() {
        return new FaultStore();
    }
}
