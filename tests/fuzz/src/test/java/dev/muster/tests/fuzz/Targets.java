package dev.muster.tests.fuzz;

import dev.muster.discovery.ContractTargets;
import dev.muster.discovery.consul.internal.ConsulTargets;
import dev.muster.discovery.etcd.internal.EtcdTargets;
import dev.muster.discovery.internal.security.FileTargets;
import dev.muster.frontends.consul.internal.ConsulFrontendTargets;
import dev.muster.frontends.dns.internal.DnsTargets;
import dev.muster.frontends.eureka.internal.EurekaTargets;
import dev.muster.hub.client.internal.watch.ClientTargets;
import dev.muster.hub.etcd.internal.StoreTargets;
import dev.muster.node.grpc.internal.GrpcTargets;
import dev.muster.node.runtime.internal.codec.CodecTargets;
import dev.muster.node.runtime.internal.mux.MuxTargets;
import dev.muster.node.runtime.internal.peer.MessageTargets;
import dev.muster.node.runtime.internal.rendezvous.RendezvousTargets;
import dev.muster.node.runtime.internal.stream.StreamTargets;
import dev.muster.node.ucx.internal.UcxTargets;
import java.util.List;
import java.util.stream.Stream;

/** Every target. Those of a parser that is private to its package are declared in that package. */
final class Targets {
    private Targets() {}

    static List<Target<?>> startingWith(String prefix) {
        return Stream.of(
                        ContractTargets.all(),
                        FileTargets.all(),
                        EtcdTargets.all(),
                        ConsulTargets.all(),
                        AddressTargets.all(),
                        MessageTargets.all(),
                        CodecTargets.all(),
                        MuxTargets.all(),
                        StreamTargets.all(),
                        RendezvousTargets.all(),
                        GrpcTargets.all(),
                        UcxTargets.all(),
                        HubTargets.all(),
                        ClientTargets.all(),
                        StoreTargets.all(),
                        ConsulFrontendTargets.all(),
                        EurekaTargets.all(),
                        DnsTargets.all())
                .flatMap(List::stream)
                .filter(target -> target.toString().startsWith(prefix))
                .toList();
    }
}
