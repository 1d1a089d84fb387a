package dev.muster.bench;

import dev.muster.bench.micro.BalancingBenchmark;
import dev.muster.bench.micro.InProcessBenchmark;
import dev.muster.bench.node.NodeBenchmarks;
import dev.muster.bench.registry.ClusterSizeBenchmark;
import dev.muster.bench.registry.CrowdBenchmark;
import dev.muster.bench.registry.DeployBenchmark;
import dev.muster.bench.registry.DurableWriteBenchmark;
import dev.muster.bench.registry.FailoverBenchmark;
import dev.muster.bench.registry.FootprintBenchmark;
import dev.muster.bench.registry.FrontendBenchmark;
import dev.muster.bench.registry.HoldsBenchmark;
import dev.muster.bench.registry.LookupBenchmark;
import dev.muster.bench.registry.ProxyBenchmark;
import dev.muster.bench.registry.RegistrationBenchmark;
import dev.muster.bench.registry.RestartBenchmark;
import dev.muster.bench.registry.ScaleBenchmark;
import dev.muster.bench.registry.SessionsBenchmark;
import dev.muster.bench.registry.SoakBenchmark;
import dev.muster.bench.registry.TakeoverBenchmark;
import dev.muster.bench.registry.WatcherBenchmark;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** {@code NAME [ARGUMENT...]} runs one benchmark and keeps its verdicts, and {@code chart} draws those that are kept. */
public final class Main {
    private Main() {}

    public static void main(String[] args) throws Exception {
        Path kept = Files.createDirectories(Jvm.root().resolve(".local/verdicts"));
        List<String> rest = List.of(args).subList(1, args.length);
        if (args[0].equals("chart")) {
            System.out.print(Chart.draw(Verdict.readAll(kept, rest)));
            return;
        }
        Report report = new Report();
        switch (args[0]) {
            case "lookups" -> LookupBenchmark.run(report);
            case "registrations" -> RegistrationBenchmark.run(report);
            case "watchers" -> WatcherBenchmark.run(report);
            case "scale" -> ScaleBenchmark.run(report, rest.isEmpty() ? 10 : Integer.parseInt(rest.getFirst()));
            case "holds" -> HoldsBenchmark.run(report);
            case "crowd" -> CrowdBenchmark.run(report);
            case "sessions" -> SessionsBenchmark.run(report);
            case "footprint" -> FootprintBenchmark.run(report);
            case "disk-lookups" -> LookupBenchmark.runOnDisk(report);
            case "disk-writes" -> DurableWriteBenchmark.run(report, 1);
            case "cluster-writes" -> DurableWriteBenchmark.run(report, 3);
            case "cluster-size" -> ClusterSizeBenchmark.run(report);
            case "cluster-watchers" -> WatcherBenchmark.runOnClusters(report);
            case "failover" -> FailoverBenchmark.run(report);
            case "restart" -> RestartBenchmark.run(report);
            case "takeover" -> TakeoverBenchmark.run(rest);
            case "in-process" -> InProcessBenchmark.run(report);
            case "deploy" -> DeployBenchmark.run(report);
            case "soak" -> SoakBenchmark.run(report);
            case "frontends" -> FrontendBenchmark.run(report);
            case "proxy" -> ProxyBenchmark.run(report);
            case "balancing" -> BalancingBenchmark.run(report);
            case "calls" -> NodeBenchmarks.calls(report);
            case "streams" -> NodeBenchmarks.streams(report);
            case "transfer" -> NodeBenchmarks.transfer(report);
            case "transports" -> NodeBenchmarks.transports(report);
            default -> throw new IllegalArgumentException("no benchmark is called " + args[0]);
        }
        Verdict.write(kept, args[0], report.verdicts());
        System.exit(0);
    }
}
