package dev.muster.hub.etcd.internal;

import dev.muster.discovery.etcd.internal.Ops;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.op.Cmp;
import io.etcd.jetcd.op.CmpTarget;

/** The lock key as this store wrote it. */
record PrefixLock(ByteSequence key, ByteSequence holder, long revision, long lease) {
    /** Compares the revision, which any rewrite changes. It also compares the value, since a restored etcd can give out a revision twice. */
    Cmp[] isHeld() {
        return new Cmp[] {Ops.isAt(key, revision), new Cmp(key, Cmp.Op.EQUAL, CmpTarget.value(holder))};
    }
}
