package dev.muster.frontends.dns.internal;

import java.net.InetAddress;
import java.util.HexFormat;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Name;
import org.xbill.DNS.SOARecord;

/**
 * One of the zones.
 *
 * @param addresses the name under which SRV targets spell out their addresses
 */
record Zone(Name apex, Name addresses) {
    /** Its minimum of 0 keeps resolvers from remembering that a service had no endpoint. */
    SOARecord soa() {
        return new SOARecord(apex, DClass.IN, 0, apex, apex, 1, 3600, 600, 86_400, 0);
    }

    Name nameOf(InetAddress address) {
        return Name.fromConstantString(HexFormat.of().formatHex(address.getAddress()) + "." + addresses);
    }
}
