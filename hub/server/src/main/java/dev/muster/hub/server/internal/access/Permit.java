package dev.muster.hub.server.internal.access;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import java.util.List;

/** The services that a request may register in, as patterns. */
public record Permit(List<String> services) {
    static final Permit EVERYTHING = new Permit(List.of("*"));

    public void checkMayJoin(String service) {
        if (!isUnlimited() && services.stream().map(Glob::new).noneMatch(pattern -> pattern.matches(service))) {
            throw forbidden("register in " + Text.quote(service) + ", only in " + services);
        }
    }

    public void checkUnlimited(String deed) {
        if (!isUnlimited()) {
            throw forbidden(deed);
        }
    }

    void checkMayRegister() {
        if (services.isEmpty()) {
            throw forbidden("do more than read");
        }
    }

    private boolean isUnlimited() {
        return services.contains("*");
    }

    private static HubException forbidden(String deed) {
        return new HubException(ErrorCode.UNAUTHORIZED, "this caller may not " + deed)
                .withReason(Wire.REASON_FORBIDDEN);
    }
}
