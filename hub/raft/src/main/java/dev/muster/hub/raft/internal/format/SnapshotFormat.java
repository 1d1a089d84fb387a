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
 * "muster hub snapshot\n" · format (1) · position · entries · rules · nil, or the rest of the state · CRC-32C of all before, in 4 bytes
 * </pre>
 */
public final class SnapshotFormat {
    private static final byte[] MAGIC = "muster hub snapshot\n".getBytes(US_ASCII);
    private static final int FORMAT = 1;

    private SnapshotFormat() {}

    public static void write(OutputStream to, Snapshot snapshot) throws IOException {
        CheckedOutputStream checked = new CheckedOutputStream(to, new CRC32C());
        checked.write(MAGIC);
        Encoder.write(
                checked,
                out -> out.number(FORMAT)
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
            afterHeader(in);
        }
    }

    private static Decoder afterHeader(InputStream file) throws IOException {
        file.skipNBytes(MAGIC.length);
        Decoder in = new Decoder(file);
        long format = in.number();
        if (format != FORMAT) {
            throw Decoder.unknown("format", format);
        }
        return in;
    }

    public static Snapshot read(Path file) throws IOException {
        check(file);
        try (InputStream bytes = Files.newInputStream(file)) {
            Decoder in = afterHeader(bytes);
            return new Snapshot(
                    in.number(),
                    in.list(() -> new StoreEntry(RecordFormat.read(in), in.number())),
                    in.map(in::text, in::text),
                    in.nullable(() -> readRunning(in)));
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

    private static Snapshot.Running readRunning(Decoder in) {
        return new Snapshot.Running(
                in.number(),
                in.map(in::uuid, () -> new Snapshot.HubProcess(in.text(), in.number(), in.nullable(in::instance))),
                in.map(in::instance, in::number),
                in.number(),
                ImageFormat.read(in));
    }
}
