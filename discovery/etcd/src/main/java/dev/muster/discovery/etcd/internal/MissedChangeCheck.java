package dev.muster.discovery.etcd.internal;

import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.kv.GetResponse;
import io.etcd.jetcd.options.GetOption;
import java.time.Duration;

/**
 * Finds out by reading whether a watch is up to date, for one that gets no answer to a progress request. etcd's grpc-proxy
 * answers none, and also keeps a watch open after its own watch of the cluster has failed.
 */
final class MissedChangeCheck {
    private final Etcd etcd;
    private final ByteSequence prefix;
    private final Duration limit;

    /** The latest revision at which the watch is known to have been up to date, and how many keys there were. */
    private long checkedRevision;

    private long keyCount;

    MissedChangeCheck(Etcd etcd, ByteSequence prefix, Duration limit) {
        this.etcd = etcd;
        this.prefix = prefix;
        this.limit = limit;
    }

    /** Whether the keys are still as they were at {@code revision}: none was put since, and there are as many. */
    boolean nothingChangedAfter(long revision) {
        if (checkedRevision < revision) {
            keyCount = read(GetOption.builder().withRevision(revision).withCountOnly(true))
                    .getCount();
            checkedRevision = revision;
        }
        // The count in the answer is of all the keys, whatever the filter and the limit.
        GetResponse now = read(GetOption.builder()
                .withMinModRevision(checkedRevision + 1)
                .withKeysOnly(true)
                .withLimit(1));
        if (!now.getKvs().isEmpty()
                || now.getCount() != keyCount
                || now.getHeader().getRevision() < checkedRevision) {
            return false;
        }
        checkedRevision = now.getHeader().getRevision();
        return true;
    }

    private GetResponse read(GetOption.Builder option) {
        return etcd.onOneMember(
                limit,
                on -> on.client.getKVClient().get(prefix, option.isPrefix(true).build()));
    }
}
