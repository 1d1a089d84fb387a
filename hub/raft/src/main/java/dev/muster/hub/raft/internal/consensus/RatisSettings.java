package dev.muster.hub.raft.internal.consensus;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.hub.raft.internal.format.Batch;
import dev.muster.hub.server.internal.config.DiskOptions;
import dev.muster.hub.server.internal.config.ListenerConfig;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.RaftConfigKeys;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.server.RaftServerConfigKeys.LeaderElection;
import org.apache.ratis.server.RaftServerConfigKeys.Log;
import org.apache.ratis.server.RaftServerConfigKeys.Read;
import org.apache.ratis.server.RaftServerConfigKeys.Rpc;
import org.apache.ratis.util.SizeInBytes;
import org.apache.ratis.util.TimeDuration;
import org.jspecify.annotations.Nullable;

/** Where Ratis's defaults do not suit a hub. */
final class RatisSettings {
    private static final SizeInBytes SEGMENT = SizeInBytes.valueOf(4 << 20);
    private static final TimeDuration NEVER = TimeDuration.valueOf(36_500, TimeUnit.DAYS);

    private RatisSettings() {}

    static RaftProperties of(Path folder, DiskOptions.@Nullable Cluster cluster) {
        RaftProperties properties = new RaftProperties();
        RaftServerConfigKeys.setStorageDir(properties, List.of(folder.toFile()));
        // By default a server closes itself after a pause of a minute, as on a laptop that slept.
        RaftServerConfigKeys.setCloseThreshold(properties, NEVER);
        // A batch has a number of its own, so Ratis need not remember requests in order to spot a repeat.
        RaftServerConfigKeys.RetryCache.setExpiryTime(properties, millis(1000));
        log(properties);
        if (cluster == null) {
            alone(properties);
        } else {
            elections(properties, cluster.electionTimeout().toMillis());
            network(properties, cluster.listener());
        }
        return properties;
    }

    private static void log(RaftProperties properties) {
        Log.setSegmentSizeMax(properties, SEGMENT);
        Log.setPreallocatedSize(properties, SizeInBytes.ONE_MB);
        Log.setSegmentCacheNumMax(properties, 2);
        Log.Appender.setBufferByteLimit(properties, SizeInBytes.valueOf(Batch.MAX_ENTRY_BYTES));
        Log.setWriteBufferSize(properties, SizeInBytes.valueOf(Batch.MAX_ENTRY_BYTES + 8L));
        // These would add a write, and its sync, to every commit.
        Log.setLogMetadataEnabled(properties, false);

        // The state machine is asked after each entry, and takes a snapshot only when one is due.
        RaftServerConfigKeys.Snapshot.setAutoTriggerEnabled(properties, true);
        RaftServerConfigKeys.Snapshot.setAutoTriggerThreshold(properties, 1);
        // A member that is down must not keep the others' logs growing. One that is a little behind needs no snapshot.
        Log.setPurgeUptoSnapshotIndex(properties, true);
        Log.setPurgeGap(properties, 1);
        Log.setPurgePreservationLogNum(properties, 8);
    }

    private static void alone(RaftProperties properties) {
        RaftConfigKeys.Rpc.setType(properties, new NoNetwork());
        Rpc.setFirstElectionTimeoutMin(properties, millis(1));
        Rpc.setFirstElectionTimeoutMax(properties, millis(2));
        LeaderElection.setLeaderStepDownWaitTime(properties, NEVER);
    }

    private static void elections(RaftProperties properties, long timeoutMillis) {
        Rpc.setTimeoutMin(properties, millis(timeoutMillis));
        Rpc.setTimeoutMax(properties, millis(2 * timeoutMillis));
        // A leader that stepped down may be the only member whose log lets it win again.
        LeaderElection.setLeaderStepDownWaitTime(properties, millis(2 * timeoutMillis));
        RaftServerConfigKeys.setStagingTimeout(properties, millis(15_000));
        Read.setOption(properties, Read.Option.LINEARIZABLE);
        Read.setTimeout(properties, millis(3000));
    }

    private static void network(RaftProperties properties, ListenerConfig listener) {
        RaftConfigKeys.Rpc.setType(properties, new GrpcNetwork());
        GrpcConfigKeys.Server.setHost(properties, listener.address());
        GrpcConfigKeys.Server.setPort(properties, listener.port());
        GrpcConfigKeys.setMessageSizeMax(properties, SizeInBytes.valueOf(2L * Batch.MAX_ENTRY_BYTES));
        Log.Appender.setSnapshotChunkSizeMax(properties, SizeInBytes.ONE_MB);
        Log.Appender.setWaitTimeMin(properties, TimeDuration.ZERO);
        // By default a member that was down for long waits up to 5 s to hear from the leader again.
        Log.Appender.setRetryPolicy(properties, "10ms,10, 100ms," + Integer.MAX_VALUE / 2);
    }

    private static TimeDuration millis(long millis) {
        return TimeDuration.valueOf(millis, MILLISECONDS);
    }
}
