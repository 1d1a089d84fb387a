package dev.muster.node.runtime.internal.rendezvous;

import static dev.muster.tests.fuzz.Target.requireSame;

import dev.muster.tests.fuzz.Target;
import java.time.Duration;
import java.util.List;

public final class RendezvousTargets {
    private RendezvousTargets() {}

    public static List<Target<?>> all() {
        RdmaDescriptor descriptor = new RdmaDescriptor(1, 4096, 512, new byte[] {1, 2, 3});
        return List.of(
                Target.ofBytes("node/descriptor", RdmaDescriptor::decode)
                        .obeying((input, read) -> requireSame(input, read.encode(), "no byte is lost"))
                        .fromBytes(descriptor.encode()),
                Target.ofJson("node/grant", json -> RdmaGrant.read(7, json.get(RdmaGrant.TAG)), RdmaGrant::tree)
                        .comparedBy(
                                grant -> new Object[] {grant.descriptor().encode(), grant.timeout(), grant.confirms()})
                        .from(new RdmaGrant(7, descriptor, Duration.ofSeconds(30), true)),
                Target.ofJson("node/transfer", ChunkedTransfer::read, ChunkedTransfer::tree)
                        .from(new ChunkedTransfer(7, 8, 4096, 512))
                        .from(new ChunkedTransfer(-7, -8, 1, 1)),
                Target.ofJson("node/offer", RdmaOffer::read, RdmaOffer::tree)
                        .from(new RdmaOffer(List.of("ucx"), true, false)));
    }
}
