package dev.muster.node.ucx.internal;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.muster.discovery.MalformedException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The lanes that a UCP worker address lists. UCX reads such an address with no regard for its length, and aborts on some
 * values, so none reaches it before it has been walked here.
 *
 * <pre>
 * version | flags | worker id u64 | [client id u64] | [name] | device...
 * device: domain | flags, length | [paths] | [system device] | address | lane...
 * lane:   CRC of its name u16 | attributes | flags, length | address
 * </pre>
 */
final class UcpAddress {
    private static final int LAST = 0x80;
    private static final int NO_LANES = 0x80;
    private static final int MAX_LANES = 128;
    private static final int MAX_DOMAINS = 64;

    private static final int TCP = crc("tcp");
    private static final int CMA = crc("cma");
    private static final Set<Integer> EMULATING = Set.of(TCP, crc("sysv"), crc("posix"), crc("xpmem"));
    private static final Set<Integer> ADAPTERS =
            Stream.of("rc_verbs", "rc_mlx5", "dc_mlx5").map(UcpAddress::crc).collect(Collectors.toUnmodifiableSet());

    private final List<Lane> lanes = new ArrayList<>();
    private final ByteBuffer in;
    private boolean compact;

    /** The minor version of its UCX, modulo 16, or -1 for one too old to say. */
    private int release = -1;

    private record Lane(int name, int domain, ByteBuffer device, int addressBytes) {}

    /** @throws MalformedException if it is no worker address */
    UcpAddress(byte[] address) {
        in = ByteBuffer.wrap(address).order(LITTLE_ENDIAN);
        try {
            readHeader();
            boolean more = true;
            while (more) {
                more = readDevice();
            }
        } catch (BufferUnderflowException e) {
            throw new MalformedException("the UCX worker address ends early", e);
        }
        require(!lanes.isEmpty(), "lists no lane");
    }

    private static void require(boolean holds, String fault) {
        if (!holds) {
            throw new MalformedException("the UCX worker address " + fault);
        }
    }

    private int next() {
        return Byte.toUnsignedInt(in.get());
    }

    private ByteBuffer take(int count) {
        byte[] bytes = new byte[count];
        in.get(bytes);
        return ByteBuffer.wrap(bytes);
    }

    /** In version 2, a field of all ones means that its value is the next byte. */
    private int field(int bits, int mask) {
        return compact && (bits & mask) == mask ? next() : bits & mask;
    }

    private void readHeader() {
        int first = next();
        require((first & 0xf) <= 1, "has an unknown version");
        compact = (first & 0xf) == 1;
        int flags = compact ? next() : first >> 4;
        if (compact) {
            release = first >> 4;
        }
        require(!compact || (flags & 2) != 0, "names no worker");
        take((flags & 4) == 0 ? Long.BYTES : 2 * Long.BYTES);
        if ((flags & 1) != 0) {
            int nameBytes = next();
            require(nameBytes < 32, "has too long a name");
            take(nameBytes);
        }
    }

    /** Returns whether another follows. */
    private boolean readDevice() {
        int first = next();
        require(first != 0xff, "lists no lane");
        int domain = field(first, 0x7f);
        int flags = next();
        int length = field(flags, 0x1f);
        require((flags & 0x40) == 0 || next() > 0, "has a device with no path");
        take((flags & 0x20) == 0 ? 0 : 1);
        ByteBuffer device = take(length);
        boolean more = (first & NO_LANES) == 0;
        if (!more && (flags & LAST) != 0) {
            release = domain & 0xf;
        }
        while (more) {
            more = readLane(domain, device);
        }
        return (flags & LAST) == 0;
    }

    private boolean readLane(int domain, ByteBuffer device) {
        int name = in.getChar();
        if (compact) {
            take(8);
        } else {
            float overhead = in.getFloat();
            float bandwidth = in.getFloat();
            float latency = in.getFloat();
            require(overhead >= 0 && latency >= 0 && Float.isFinite(overhead + bandwidth + latency), "has no speed");
            take(4);
        }
        int flags = next();
        require((flags & 0x40) == 0, "is an endpoint's");
        int addressBytes = take(field(flags, 0x3f)).capacity();
        require(lanes.size() < MAX_LANES, "lists too many lanes");
        lanes.add(new Lane(name, domain, device, addressBytes));
        return (flags & LAST) == 0;
    }

    /** CRC-16/X-25, by which UCX names a lane. */
    private static int crc(String name) {
        int crc = 0xffff;
        for (byte next : name.getBytes(US_ASCII)) {
            crc ^= next;
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                crc = (crc >>> 1) ^ ((crc & 1) == 0 ? 0 : 0x8408);
            }
        }
        return crc ^ 0xffff;
    }

    /** Until 1.19, two flags shared the byte. */
    private int domain(Lane lane) {
        return !compact && release <= 2 ? lane.domain & 0x1f : lane.domain;
    }

    private Stream<Lane> named(int name) {
        return lanes.stream().filter(lane -> lane.name == name);
    }

    /** @throws MalformedException unless there is a kind of lane in common, and each such lane has the parts that UCX reads */
    void checkUsableFrom(UcpAddress own) {
        require(lanes.stream().anyMatch(lane -> own.has(lane.name)), "has no lane in common with this node");
        for (Lane lane : lanes) {
            require(domain(lane) < MAX_DOMAINS, "has too high a memory domain");
            require(
                    own.named(lane.name)
                            .noneMatch(ours -> (ours.addressBytes > 0 && lane.addressBytes == 0)
                                    || (ours.device.hasRemaining() && !lane.device.hasRemaining())),
                    "has a lane with no address");
            require(lane.name != TCP || isInet(lane.device), "has a TCP lane with no IP address");
        }
    }

    private static boolean isInet(ByteBuffer device) {
        return device.capacity() >= 6 && (device.get(1) == 2 || device.get(1) == 10);
    }

    private boolean has(int name) {
        return named(name).findAny().isPresent();
    }

    /** Whether the setting that forbids an emulated read exists in this worker's UCX, as it does in 1.22. */
    boolean canForbidEmulation() {
        return release >= 22 % 16;
    }

    /** Whether messages between the two might go by a lane on which UCX would emulate a read. */
    private boolean sharesEmulatingLaneWith(UcpAddress peer) {
        return EMULATING.stream().anyMatch(name -> has(name) && peer.has(name));
    }

    /**
     * Where it finds no lane that reads, UCX has the owner send the bytes: unchecked, and aborting its process if the reader
     * dies meanwhile. So a reader that might fall back on that is given no address.
     */
    boolean allowsReadsWith(UcpAddress peer, boolean readerNeverEmulates) {
        return sharesDirectLaneWith(peer) && (readerNeverEmulates || !sharesEmulatingLaneWith(peer));
    }

    /** Whether the kernel or an adapter can do a read between the two, with no help from the owner's process. */
    private boolean sharesDirectLaneWith(UcpAddress peer) {
        return ADAPTERS.stream().anyMatch(name -> has(name) && peer.has(name))
                || named(CMA).anyMatch(ours -> peer.named(CMA).anyMatch(theirs -> theirs.device.equals(ours.device)));
    }

    boolean isAdapterDomain(int domain) {
        return lanes.stream().anyMatch(lane -> ADAPTERS.contains(lane.name) && domain(lane) == domain);
    }
}
