package dev.muster.hub.raft.internal;

import dev.muster.hub.raft.internal.format.Decoder;
import dev.muster.hub.raft.internal.format.Encoder;
import dev.muster.node.InstanceId;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * A member tells the leader that it is alive, how much of the log it has applied, and which registrations were renewed with it.
 */
record CheckIn(String member, UUID process, long index, List<Renewal> renewals) {
    record Renewal(InstanceId instance, long incarnation) {}

    /**
     * @param index of an entry at or after every one that had been acknowledged when the leader got the check-in
     * @param renewed for each renewal, whether its TTL has started again
     * @param lags by id, for each member that has checked in lately, how many entries it is behind
     */
    record Answer(long index, List<Boolean> renewed, Map<String, Long> lags) {
        byte[] encode() {
            return Encoder.bytes(out -> out.number(index)
                    .each(renewed, out::flag)
                    .each(lags.entrySet(), lag -> out.text(lag.getKey()).number(lag.getValue())));
        }

        static Answer decode(byte[] bytes) {
            Decoder in = new Decoder(bytes);
            return new Answer(in.number(), in.list(in::flag), in.map(in::text, in::number));
        }
    }

    byte[] encode() {
        return Encoder.bytes(out -> out.text(member)
                .uuid(process)
                .number(index)
                .each(renewals, renewal -> out.instance(renewal.instance).number(renewal.incarnation)));
    }

    static CheckIn decode(byte[] bytes) {
        Decoder in = new Decoder(bytes);
        return new CheckIn(in.text(), in.uuid(), in.number(), in.list(() -> new Renewal(in.instance(), in.number())));
    }
}
