package dev.muster.hub.raft.internal.folder;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedInputStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads Ratis's log without changing it. Ratis itself either refuses a torn last write or passes over any damage, so this tells
 * the two apart first.
 *
 * <pre>
 * segment = "RaftLog1" · entries · zeros
 * entry   = length as a varint · LogEntryProto · CRC-32C of both, in 4 bytes
 * </pre>
 */
public final class LogFiles {
    private static final Logger LOG = LoggerFactory.getLogger(LogFiles.class);
    private static final byte[] HEADER = "RaftLog1".getBytes(US_ASCII);
    private static final Pattern NAME = Pattern.compile("log_(?:inprogress_([0-9]{1,18})|([0-9]{1,18})-([0-9]{1,18}))");

    /** Every entry begins with the tag of its term. */
    private static final byte FIRST_TAG = 0x08;

    private final Path folder;
    private final boolean alone;

    /** @param last -1 for the segment that was being written */
    private record Segment(Path file, long first, long last) {}

    private record Frame(LogEntryProto entry, int end) {}

    /** A write that the disk had not finished, and that nobody was told of. */
    public record TornWrite(Path file, int offset) {
        void undo() throws IOException {
            LOG.warn("Dropping a torn write at the end of {}", file);
            if (offset <= HEADER.length) {
                Files.delete(file);
                return;
            }
            try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
                channel.truncate(offset).force(true);
            }
        }
    }

    LogFiles(Path folder, boolean alone) {
        this.folder = folder;
        this.alone = alone;
    }

    /** Gives each entry in order, and throws if any is damaged or missing but the last. */
    public Optional<TornWrite> read(long snapshotIndex, Consumer<LogEntryProto> reader) throws IOException {
        if (!Files.exists(folder.resolve(MetadataFiles.VOTE))) {
            throw damaged("its log's file " + MetadataFiles.VOTE + " is missing");
        }
        List<Segment> segments = segments();
        AtomicLong reached = new AtomicLong(snapshotIndex);
        Optional<TornWrite> torn = Optional.empty();
        for (Segment segment : segments) {
            if (segment.first > reached.get() + 1) {
                throw damaged(
                        "the entries from " + (reached.get() + 1) + " to " + (segment.first - 1) + " are missing");
            }
            torn = read(segment, segment.last < 0 && segment.equals(segments.getLast()), entry -> {
                reached.accumulateAndGet(entry.getIndex(), Math::max);
                reader.accept(entry);
            });
        }
        checkNoneLost(reached.get());
        return torn;
    }

    /** Ratis copies each entry of members that it applies to a file. In a cluster that may also come from the leader, ahead of the log. */
    private void checkNoneLost(long lastIndex) throws IOException {
        Path members = folder.resolve(MetadataFiles.MEMBERS);
        if (Files.exists(members)) {
            LogEntryProto applied;
            try {
                applied = LogEntryProto.parseFrom(Files.readAllBytes(members));
            } catch (IOException e) {
                throw damaged("its log's file " + MetadataFiles.MEMBERS + " is unreadable");
            }
            if (alone && applied.getIndex() > lastIndex) {
                throw damaged("the entries after " + lastIndex + " are missing");
            }
        }
    }

    /** Deletes the entries, newest first, and keeps the term and the members. */
    void delete() throws IOException {
        for (Segment segment : segments().reversed()) {
            Files.delete(segment.file);
        }
    }

    private List<Segment> segments() throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.map(file -> NAME.matcher(file.getFileName().toString()))
                    .filter(Matcher::matches)
                    .map(name -> new Segment(
                            folder.resolve(name.group()),
                            Long.parseLong(requireNonNullElse(name.group(1), name.group(2))),
                            Long.parseLong(requireNonNullElse(name.group(3), "-1"))))
                    .sorted(Comparator.comparingLong(Segment::first))
                    .toList();
        }
    }

    private static Optional<TornWrite> read(Segment segment, boolean mayBeTorn, Consumer<LogEntryProto> reader)
            throws IOException {
        byte[] bytes = Files.readAllBytes(segment.file);
        int offset = 0;
        long next = segment.first;
        if (Arrays.equals(Arrays.copyOf(bytes, HEADER.length), HEADER)) {
            offset = HEADER.length;
            for (Frame frame = frameAt(bytes, offset);
                    frame != null && frame.entry.getIndex() == next;
                    frame = frameAt(bytes, offset)) {
                reader.accept(frame.entry);
                offset = frame.end;
                next++;
            }
        }
        boolean clean = IntStream.range(offset, bytes.length).allMatch(at -> bytes[at] == 0);
        if (clean && (segment.last < 0 || next == segment.last + 1)) {
            return Optional.empty();
        }
        if (mayBeTorn && IntStream.range(offset, bytes.length).noneMatch(at -> frameAt(bytes, at) != null)) {
            return Optional.of(new TornWrite(segment.file, offset));
        }
        throw damaged("the entry " + next + " in " + segment.file.getFileName() + " is unreadable");
    }

    /** Null unless a whole entry starts there. */
    private static @Nullable Frame frameAt(byte[] bytes, int offset) {
        if (offset >= bytes.length || bytes[offset] == 0) {
            return null;
        }
        try {
            CodedInputStream prefix = CodedInputStream.newInstance(bytes, offset, bytes.length - offset);
            int length = prefix.readRawVarint32();
            int start = offset + prefix.getTotalBytesRead();
            if (length <= 0 || length > bytes.length - start - Integer.BYTES || bytes[start] != FIRST_TAG) {
                return null;
            }
            CRC32C checksum = new CRC32C();
            checksum.update(bytes, offset, start + length - offset);
            return ByteBuffer.wrap(bytes).getInt(start + length) == (int) checksum.getValue()
                    ? new Frame(
                            LogEntryProto.parseFrom(ByteBuffer.wrap(bytes, start, length)),
                            start + length + Integer.BYTES)
                    : null;
        } catch (IOException noEntry) {
            return null;
        }
    }

    private static IOException damaged(String how) {
        return new IOException("it is damaged: " + how);
    }
}
