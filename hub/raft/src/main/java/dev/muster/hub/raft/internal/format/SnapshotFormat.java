package dev.muster.hub.raft.internal.format;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.muster.discovery.MalformedException;
import dev.muster.hub.server.spi.StoreEntry;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;

/**
 * The file of a snapshot or a backup.
 *
 * <pre>
 * "muster hub snapshot\n" · format (1 or 2) · position · entries · rules · nil, or the rest of the state · CRC-32C of all before, in 4 bytes
 * </pre>
 */
public final class SnapshotFormat {
    private static final byte[] MAGIC = "muster hub snapshot\n".getBytes(US_ASCII);
    private static final int PLAIN = 1;

    /** The rest of the state ends with the frontends' callers. It is used only if there are any. */
    private static final int WITH_FOREIGN_CALLERS = 2;

    private SnapshotFormat() {}

    public static void write(OutputStream to, Snapshot snapshot) throws IOException {
        CheckedOutputStream checked = new CheckedOutputStream(to, new CRC32C());
        checked.write(MAGIC);
        Encoder.write(
                checked,
                out -> out.number(formatOf(snapshot))
                        .number(snapshot.position())
                        .each(snapshot.entries(), entry -> {
                            RecordFormat.write(out, entry.record());
                            out.number(entry.incarnation());
                        })
                        .each(
                                snapshot.rules().entrySet(),
                                rule -> out.text(rule.getKey()).text(rule.getValue()))
                        .nullable(snapshot.running(), running -> writeRunning(out, running)));
        new DataOutputStream(to).writeInt((int) checked.getChecksum().getValue());
    }

    private static int formatOf(Snapshot snapshot) {
        return snapshot.running() != null
                        && ImageFormat.hasForeignCallers(snapshot.running().hub())
                ? WITH_FOREIGN_CALLERS
                : PLAIN;
    }

    /** Throws {@link MalformedException} unless the file is a snapshot, whole, and of a format that this release reads. */
    public static void check(Path file) throws IOException {
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
            CRC32C checksum = new CRC32C();
            CheckedInputStream checked = new CheckedInputStream(in, checksum);
            if (!Arrays.equals(checked.readNBytes(MAGIC.length), MAGIC)) {
                throw new MalformedException("it is no snapshot or backup of a hub");
            }
            long body = Files.size(file) - MAGIC.length - Integer.BYTES;
            if (body <= 0 || checked.skip(body) != body || in.readInt() != (int) checksum.getValue()) {
                throw new MalformedException("it is damaged or cut short: its checksum is wrong");
            }
        }
        try (InputStream in = Files.newInputStream(file)) {
            readFormat(afterMagic(in));
        }
    }

    private static Decoder afterMagic(InputStream file) throws IOException {
        file.skipNBytes(MAGIC.length);
        return new Decoder(file);
    }

    private static long readFormat(Decoder in) {
        long format = in.number();
        if (format != PLAIN && format != WITH_FOREIGN_CALLERS) {
            throw Decoder.unknown("format", format);
        }
        return format;
    }

    public static Snapshot read(Path file) throws IOException {
        check(file);
        try (InputStream bytes = Files.newInputStream(file)) {
            Decoder in = afterMagic(bytes);
            long format = readFormat(in);
            return new Snapshot(
                    in.number(),
                    in.list(() -> new StoreEntry(RecordFormat.read(in), in.number())),
                    in.map(in::text, in::text),
                    in.nullable(() -> readRunning(in, format)));
        }
    }

    private static void writeRunning(Encoder out, Snapshot.Running running) {
        out.number(running.nanos())
                .each(
                        running.processes().entrySet(),
                        process -> out.uuid(process.getKey())
                                .text(process.getValue().member())
                                .number(process.getValue().lastBatch())
                                .nullable(process.getValue().node(), out::instance))
                .each(
                        running.recentChanges().entrySet(),
                        change -> out.instance(change.getKey()).number(change.getValue()))
                .number(running.olderChanges());
        ImageFormat.write(out, running.hub());
    }

    private static Snapshot.Running readRunning(Decoder in, long format) {
        return new Snapshot.Running(
                in.number(),
                in.map(in::uuid, () -> new Snapshot.HubProcess(in.text(), in.number(), in.nullable(in::instance))),
                in.map(in::instance, in::number),
                in.number(),
                ImageFormat.read(in, format == WITH_FOREIGN_CALLERS));
    }
}
