package dev.muster.tests.operating;

import dev.muster.hub.raft.DiskStore;
import dev.muster.hub.server.spi.HubStore;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** The operators' commands again, on the stores that need no server. */
@Tag("real-store")
@Tag("long")
class OnRealStoresTest {
    @TempDir
    static Path folders;

    private static HubStore disk() throws InterruptedException {
        return DiskStore.open(folders.resolve(UUID.randomUUID().toString()));
    }

    @Nested
    class CordonsInMemory extends CordonTest {
        CordonsInMemory() {
            useMemoryStore();
        }
    }

    @Nested
    class CordonsOnDisk extends CordonTest {
        CordonsOnDisk() throws InterruptedException {
            useStore(disk());
        }
    }

    @Nested
    class NamespacesOnDisk extends NamespaceTest {
        NamespacesOnDisk() throws InterruptedException {
            useStore(disk());
        }
    }

    @Nested
    class CallersOnDisk extends CallersTest {
        CallersOnDisk() throws InterruptedException {
            useStore(disk());
        }
    }
}
