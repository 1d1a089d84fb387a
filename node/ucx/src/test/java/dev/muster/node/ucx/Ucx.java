package dev.muster.node.ucx;

import dev.muster.tests.servers.UcxLibrary;

/** Real UCX for tests, kept to this machine. */
enum Ucx {
    TCP("tcp"),
    /** Messages go by TCP, and reads through the kernel. This is what two nodes on one host have by default. */
    TCP_AND_CMA("tcp,cma"),
    SHARED_MEMORY("sysv,cma");

    final String lanes;

    Ucx(String lanes) {
        this.lanes = lanes;
    }

    UcxTransport.Builder builder() {
        UcxLibrary.load();
        UcxTransport.Builder builder = UcxTransport.builder().lanes(lanes);
        return this == SHARED_MEMORY ? builder.sharedMemoryQueues(true) : builder.devices("lo");
    }
}
