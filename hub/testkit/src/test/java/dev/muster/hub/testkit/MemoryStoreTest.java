package dev.muster.hub.testkit;

import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.MemoryStore;

class MemoryStoreTest extends HubStoreContract {
    @Override
    protected HubStore open() {
        return new MemoryStore();
    }
}
