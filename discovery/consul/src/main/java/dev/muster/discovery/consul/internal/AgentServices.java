package dev.muster.discovery.consul.internal;

import dev.muster.discovery.Lease;
import dev.muster.discovery.internal.registry.LruMaps;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** The registrations that the agent itself holds, and their TTL checks. It passes each change on to the catalog. */
final class AgentServices {
    static final int MAX_LEASES = 65_536;

    private final Agent agent;
    private final Duration reapAfter;
    private final Map<ServiceId, Registered> registered = LruMaps.map(MAX_LEASES);

    /** What the agent was last given for a lease, and under which ACL token. */
    private record Registered(Lease lease, String aclToken) {}

    AgentServices(Agent agent, Duration reapAfter) {
        this.agent = agent;
        this.reapAfter = reapAfter;
    }

    /** The registrations of one endpoint id, each with whether its TTL is still running. */
    Map<ServiceId, Boolean> claims(String service, String endpoint) {
        String filter = Text.percentEncode("ServiceID contains \"" + ServiceId.stem(service, endpoint) + "\"");
        Map<ServiceId, Boolean> claims = new HashMap<>();
        agent.forLease("GET", "/agent/checks?filter=" + filter, null)
                .read(json -> json.map(check -> check))
                .forEach((name, check) -> ServiceId.parse(check.get("ServiceID").string())
                        .filter(id -> id.isOf(service, endpoint) && name.equals(ConsulEntries.checkId(id)))
                        .ifPresent(id ->
                                claims.put(id, !check.get("Status").string().equals("critical"))));
        return claims;
    }

    void register(ServiceId id, Lease lease) {
        String aclToken = agent.token();
        agent.forLease("PUT", "/agent/service/register", ConsulEntries.registration(id, lease, reapAfter))
                .ok();
        registered.put(id, new Registered(lease, aclToken));
    }

    /**
     * The agent tells its servers of a service under the token that registered it. Once that token is deleted, they would hear
     * of neither a lapse nor a removal, and would list the endpoint for ever. Registering again keeps the check's status.
     */
    void moveToCurrentToken(ServiceId id) {
        Registered last = registered.get(id);
        if (last != null && !last.aclToken().equals(agent.token())) {
            register(id, last.lease());
        }
    }

    /** False if the agent has no such check. */
    boolean pass(ServiceId id) {
        return setCheck("pass", id);
    }

    /** False if the agent has no such check. */
    boolean fail(ServiceId id) {
        return setCheck("fail", id);
    }

    private boolean setCheck(String status, ServiceId id) {
        String path = "/agent/check/" + status + "/" + Text.percentEncode(ConsulEntries.checkId(id));
        return wasKnown(agent.forLease("PUT", path, null));
    }

    void deregister(ServiceId id) {
        wasKnown(agent.forLease("PUT", "/agent/service/deregister/" + Text.percentEncode(id.toString()), null));
        forget(id);
    }

    void forget(ServiceId id) {
        registered.remove(id);
    }

    /** False if Consul has no such service or check, which it may answer with 500. Throws for any other failure. */
    static boolean wasKnown(Agent.Answer answer) {
        boolean unknown = answer.status() == 404
                || (answer.status() == 500
                        && answer.text().matches("(?is).*(does not have associated TTL|unknown (check|service)).*"));
        return !unknown && answer.ok().status() == 200;
    }
}
