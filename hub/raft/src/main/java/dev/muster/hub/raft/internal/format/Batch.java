package dev.muster.hub.raft.internal.format;

import java.time.Instant;
import java.util.List;
import java.util.UUID;

/**
 * The commands of one process that share an entry of the log. A process numbers its batches from 1, so one that was sent twice
 * is applied once.
 *
 * <pre>
 * entry = format (1) · process · number · commands · the log's time in nanoseconds · the leader's date in milliseconds
 * </pre>
 */
public record Batch(UUID process, long number, List<Command> commands, long nanos, Instant date) {
    private static final int FORMAT = 1;

    /** The most that one entry of the log may take. */
    public static final int MAX_ENTRY_BYTES = 4 << 20;

    public static final int MAX_COMMAND_BYTES = MAX_ENTRY_BYTES - 1024;

    /** All of an entry but its time, from commands that are {@linkplain CommandFormat#encode encoded}. */
    public static byte[] encode(UUID process, long number, List<byte[]> commands) {
        return Encoder.bytes(
                out -> out.number(FORMAT).uuid(process).number(number).each(commands, out::encoded));
    }

    /** What the leader appends to that. */
    public static byte[] encodeTime(long nanos, Instant date) {
        return Encoder.bytes(out -> out.number(nanos).number(date.toEpochMilli()));
    }

    public static Batch decode(byte[] entry) {
        Decoder in = new Decoder(entry);
        long format = in.number();
        if (format != FORMAT) {
            throw Decoder.unknown("an entry of format", format);
        }
        return new Batch(
                in.uuid(),
                in.number(),
                in.list(() -> CommandFormat.read(in)),
                in.number(),
                Instant.ofEpochMilli(in.number()));
    }
}
