package dev.muster.tests.hub;

import dev.muster.hub.raft.DiskStore;
import dev.muster.hub.server.spi.HubStore;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** As {@link OnMemoryStoreTest}, on the disk store. There a credential works by its digest, and callers go through the log. */
@Tag("real-store")
@Tag("long")
class OnDiskStoreTest {
    @TempDir
    static Path folders;

    private static HubStore disk() throws InterruptedException {
        return DiskStore.open(folders.resolve(UUID.randomUUID().toString()));
    }

    @Nested
    class Credentials extends CredentialsTest {
        Credentials() throws InterruptedException {
            useStore(disk());
        }
    }

    @Nested
    class Endpoints extends EndpointsTest {
        Endpoints() throws InterruptedException {
            useStore(disk());
        }
    }

    @Nested
    class Services extends ServicesTest {
        Services() throws InterruptedException {
            useStore(disk());
        }
    }

    @Nested
    class Withdrawal extends WithdrawalTest {
        Withdrawal() throws InterruptedException {
            useStore(disk());
        }
    }
}
