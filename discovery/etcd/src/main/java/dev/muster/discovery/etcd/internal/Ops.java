package dev.muster.discovery.etcd.internal;

import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.op.Cmp;
import io.etcd.jetcd.op.CmpTarget;
import io.etcd.jetcd.op.Op;
import io.etcd.jetcd.options.DeleteOption;
import io.etcd.jetcd.options.PutOption;
import java.util.List;

/** Short forms of jetcd's comparisons and operations. */
public final class Ops {
    private Ops() {}

    /** Revision 0 means that the key is absent. */
    public static Cmp isAt(ByteSequence key, long revision) {
        return new Cmp(key, Cmp.Op.EQUAL, CmpTarget.modRevision(revision));
    }

    public static Op put(ByteSequence key, ByteSequence value, long lease) {
        return Op.put(key, value, PutOption.builder().withLeaseId(lease).build());
    }

    public static Op delete(ByteSequence key) {
        return Op.delete(key, DeleteOption.DEFAULT);
    }

    public static Op when(List<Cmp> conditions, Op... then) {
        return Op.txn(conditions.toArray(Cmp[]::new), then, new Op[0]);
    }
}
