package dev.muster.hub.server.internal.access;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a request may do in one namespace.
 *
 * @param services the patterns of the services that it may register in
 * @param operated the patterns of those that it may set rules for
 * @param unlimited whether it may register in every service of every namespace
 * @param holder the token file or the identity by which the hub knows it; null on a hub that lets anyone in
 */
public record Permit(
        List<String> services,
        List<String> operated,
        boolean unlimited,
        @Nullable String holder) {
    static final Permit EVERYTHING = new Permit(List.of("*"), List.of("*"), true, null);

    public void checkMayJoin(String service) {
        if (!Glob.anyMatches(services, service)) {
            throw forbidden("register in " + Text.quote(service) + ", only in " + services);
        }
    }

    /** With no service, the rule is about them all. */
    public void checkMayOperate(Optional<String> service) {
        if (!service.map(name -> Glob.anyMatches(operated, name)).orElse(operated.contains("*"))) {
            throw forbidden(
                    "set rules for " + service.map(Text::quote).orElse("every service") + ", only for " + operated);
        }
    }

    public void checkUnlimited(String deed) {
        if (!unlimited) {
            throw forbidden(deed);
        }
    }

    void checkMayRegister() {
        if (services.isEmpty()) {
            throw forbidden(operated.isEmpty() ? "do more than read" : "register");
        }
    }

    void checkIsOperator() {
        if (operated.isEmpty()) {
            throw forbidden("operate here: that takes an access rule with \"operate: true\"");
        }
    }

    static HubException forbidden(String deed) {
        return new HubException(ErrorCode.UNAUTHORIZED, "this caller may not " + deed)
                .withReason(Wire.REASON_FORBIDDEN);
    }
}
