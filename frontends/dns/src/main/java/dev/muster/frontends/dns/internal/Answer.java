package dev.muster.frontends.dns.internal;

import static java.util.Objects.requireNonNull;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.xbill.DNS.AAAARecord;
import org.xbill.DNS.ARecord;
import org.xbill.DNS.CNAMERecord;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Flags;
import org.xbill.DNS.Header;
import org.xbill.DNS.Message;
import org.xbill.DNS.Name;
import org.xbill.DNS.OPTRecord;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Record;
import org.xbill.DNS.SRVRecord;
import org.xbill.DNS.Section;
import org.xbill.DNS.Type;

/** Writes the answer to one query, with as many records as fit. Every TTL is 0. */
@SuppressWarnings("AvoidCommonTypeNames")
final class Answer {
    /** The size that passes any network unfragmented. */
    static final int MAX_UDP_BYTES = 1232;

    private static final int MAX_PLAIN_UDP_BYTES = 512;
    private static final int OPT_BYTES = 11;

    /** A record's type, class, TTL and length, and a pointer to a name that has been written. */
    private static final int RECORD_BYTES = 12;

    private static final int SRV_FIELDS_BYTES = 6;

    private final Message query;
    private final Name name;
    private final int type;
    private final boolean overTcp;
    private int room;

    Answer(Message query, boolean overTcp) {
        this.query = query;
        this.overTcp = overTcp;
        this.name = query.getQuestion().getName();
        this.type = query.getQuestion().getType();
        OPTRecord edns = query.getOPT();
        int limit = overTcp
                ? Message.MAXLENGTH
                : Math.clamp(edns == null ? 0 : edns.getPayloadSize(), MAX_PLAIN_UDP_BYTES, MAX_UDP_BYTES);
        room = limit - Header.LENGTH - name.length() - 4 - (edns == null ? 0 : OPT_BYTES);
    }

    /** For a query whose question cannot be read. */
    static byte[] headerOnly(byte[] query, int rcode) {
        Header header = new Header(Short.toUnsignedInt(ByteBuffer.wrap(query).getShort()));
        header.setFlag(Flags.QR);
        header.setRcode(rcode);
        return header.toWire();
    }

    private Message begin(int rcode) {
        Message message = new Message(query.getHeader().getID());
        Header header = message.getHeader();
        header.setFlag(Flags.QR);
        header.setOpcode(query.getHeader().getOpcode());
        header.setRcode(rcode & 0xF);
        if (query.getHeader().getFlag(Flags.RD)) {
            header.setFlag(Flags.RD);
        }
        if (rcode == Rcode.NOERROR || rcode == Rcode.NXDOMAIN) {
            header.setFlag(Flags.AA);
        }
        message.addRecord(query.getQuestion(), Section.QUESTION);
        return message;
    }

    /** The OPT record goes last, since HAProxy reads no address after it. */
    private byte[] bytesOf(Message message, int rcode) {
        if (query.getOPT() != null) {
            message.addRecord(new OPTRecord(MAX_UDP_BYTES, rcode >> 4, 0), Section.ADDITIONAL);
        }
        return message.toWire();
    }

    byte[] error(int rcode) {
        return bytesOf(begin(rcode), rcode);
    }

    byte[] truncated() {
        Message message = begin(Rcode.NOERROR);
        message.getHeader().setFlag(Flags.TC);
        return bytesOf(message, Rcode.NOERROR);
    }

    byte[] noSuchName(Zone zone) {
        return end(begin(Rcode.NXDOMAIN), zone);
    }

    byte[] ofParent(Zone zone) {
        Message message = begin(Rcode.NOERROR);
        if (type == Type.SOA && name.equals(zone.apex)) {
            message.addRecord(zone.soa(), Section.ANSWER);
        }
        return end(message, zone);
    }

    byte[] ofAddress(Zone zone, InetAddress address) {
        Message message = begin(Rcode.NOERROR);
        if (isWanted(address)) {
            message.addRecord(recordOf(name, address), Section.ANSWER);
        }
        return end(message, zone);
    }

    byte[] ofService(Zone zone, List<Target> targets) {
        Message message = begin(Rcode.NOERROR);
        if (type == Type.SRV) {
            addServices(message, zone, targets);
        } else if (targets.stream().allMatch(target -> target.ip() == null)) {
            // A name that has a CNAME may have no other address, so this is only for a service whose hosts are all
            // names.
            Name host = Target.shuffled(targets, room / RECORD_BYTES).getFirst().host();
            add(message, new CNAMERecord(name, DClass.IN, 0, host), host.length());
        } else {
            addAddresses(
                    message,
                    targets.stream()
                            .filter(target -> target.ip() != null && isWanted(target.ip()))
                            .toList());
        }
        return end(message, zone);
    }

    private boolean isWanted(InetAddress address) {
        return type == Type.ANY || type == (address instanceof Inet4Address ? Type.A : Type.AAAA);
    }

    private void addAddresses(Message message, List<Target> targets) {
        Set<InetAddress> added = new HashSet<>();
        List<Target> drawn = targets.isEmpty() ? targets : Target.shuffled(targets, Message.MAXLENGTH / RECORD_BYTES);
        for (Target target : drawn) {
            InetAddress ip = requireNonNull(target.ip());
            if (added.add(ip) && !add(message, recordOf(name, ip), ip.getAddress().length)) {
                return;
            }
        }
    }

    /** The targets' addresses take only the room that is left, since a client can ask for them. */
    private void addServices(Message message, Zone zone, List<Target> targets) {
        Map<Name, InetAddress> addresses = new LinkedHashMap<>();
        Set<List<Object>> added = new HashSet<>();
        for (Target target : Target.shuffled(targets, room / RECORD_BYTES)) {
            InetAddress ip = target.ip();
            Name host = target.host();
            Record record = new SRVRecord(name, DClass.IN, 0, 1, target.weight(), target.port(), host);
            if (added.add(List.of(host, target.port())) && !add(message, record, SRV_FIELDS_BYTES + host.length())) {
                break;
            }
            if (ip != null) {
                addresses.put(host, ip);
            }
        }
        // Only the first name is written whole, unless it may be beyond the 16 KiB that a pointer reaches.
        int suffixBytes = zone.addresses.length();
        room -= suffixBytes;
        addresses.forEach((host, ip) -> {
            room -= RECORD_BYTES + host.length() - (overTcp ? 0 : suffixBytes) + ip.getAddress().length;
            if (room >= 0) {
                message.addRecord(recordOf(host, ip), Section.ADDITIONAL);
            }
        });
    }

    /** Returns false, and says so in the header, if it does not fit. */
    private boolean add(Message message, Record record, int dataBytes) {
        if (room < RECORD_BYTES + dataBytes) {
            message.getHeader().setFlag(Flags.TC);
            return false;
        }
        room -= RECORD_BYTES + dataBytes;
        message.addRecord(record, Section.ANSWER);
        return true;
    }

    private static Record recordOf(Name owner, InetAddress address) {
        return address instanceof Inet4Address
                ? new ARecord(owner, DClass.IN, 0, address)
                : new AAAARecord(owner, DClass.IN, 0, address);
    }

    private byte[] end(Message message, Zone zone) {
        if (message.getHeader().getCount(Section.ANSWER) == 0
                && !message.getHeader().getFlag(Flags.TC)) {
            message.addRecord(zone.soa(), Section.AUTHORITY);
        }
        return bytesOf(message, message.getRcode());
    }
}
