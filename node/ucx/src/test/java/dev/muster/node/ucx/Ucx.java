package dev.muster.node.ucx;

import dev.muster.tests.servers.Programs;
import java.nio.file.Files;
import java.nio.file.Path;

/** Real UCX for tests, kept to this machine. */
enum Ucx {
    TCP,
    /** Messages go by TCP, and reads through the kernel. This is what two nodes on one host have by default. */
    TCP_AND_CMA,
    SHARED_MEMORY;

    UcxTransport.Builder builder() {
        load();
        UcxTransport.Builder builder = UcxTransport.builder();
        return switch (this) {
            case TCP -> builder.lanes("tcp").devices("lo");
            case TCP_AND_CMA -> builder.lanes("tcp,cma").devices("lo");
            case SHARED_MEMORY -> builder.lanes("sysv,cma").sharedMemoryQueues(true);
        };
    }

    @SuppressWarnings("restricted")
    private static void load() {
        Path library = Path.of(Programs.find("ucx", "ucx_info")).resolveSibling("../lib/libucp.so.0");
        if (Files.exists(library)) {
            System.load(library.toAbsolutePath().toString());
        }
    }
}
