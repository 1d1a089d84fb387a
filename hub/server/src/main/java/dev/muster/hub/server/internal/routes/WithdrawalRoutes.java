package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.protocol.internal.WithdrawalBody;
import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.internal.callers.WithdrawalRequest;
import dev.muster.hub.server.internal.callers.WithdrawalRequest.Exit;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.directory.Directory;
import dev.muster.hub.server.internal.directory.Sessions;
import dev.muster.hub.server.internal.directory.Withdrawals;
import dev.muster.hub.server.internal.http.BodyFields;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.registration.Authority;
import dev.muster.hub.server.internal.registration.PlainIds;
import dev.muster.hub.server.internal.registration.Registrations;
import java.time.Duration;
import java.util.List;

/** The routes on which a provider waits for its callers to let go. */
final class WithdrawalRoutes {
    private static final long DEFAULT_TIMEOUT_MILLIS = 10_000;

    private final Directory directory;
    private final Authority authority;
    private final Withdrawals withdrawals;
    private final Registrations registrations;
    private final Sessions sessions;
    private final Duration maxWait;

    private record Wait(Deadline deadline, boolean willRepeat) {}

    WithdrawalRoutes(Registrations.Parts hub, Registrations registrations, Sessions sessions, Settings settings) {
        this.directory = hub.directory();
        this.authority = hub.authority();
        this.withdrawals = hub.withdrawals();
        this.registrations = registrations;
        this.sessions = sessions;
        this.maxWait = settings.duration(Setting.MAX_WITHDRAWAL_MS);
    }

    List<Route> onControl() {
        return List.of(
                Route.blocking("POST", Wire.WITHDRAW, this::withdraw).unguarded(),
                Route.blocking("POST", Wire.WITHDRAWALS, this::withdrawUnregistered)
                        .guarded());
    }

    private Reply withdraw(Call call) throws InterruptedException {
        Authorization owner = authority.authorize(call.instanceId(), call.credential());
        String service = Rules.checkService(call.path("service"));
        call.unneededJson().ifPresent(BodyFields.WITHDRAWAL::check);
        Wait wait = waitOf(call);
        String id = registrations.endpointId(owner);
        boolean wasListed = registrations.isMember(owner, service);
        if (!wasListed && !couldHaveJoined(call, owner, service, id)) {
            Withdrawal refused = Withdrawal.unconfirmed(
                    List.of(), "it is not in the service, and its token or certificate may not register there");
            return Reply.json(WithdrawalBody.tree(withdrawals.answered(service, id, refused)));
        }
        registrations.setMembership(owner, service, null);
        return awaitLetGo(service, id, wasListed ? Exit.BY_CHANGE : Exit.EARLIER, wait);
    }

    /** Callers act on a withdrawal, so a credential alone must not announce one in a service that is not its own. */
    private static boolean couldHaveJoined(Call call, Authorization owner, String service, String id) {
        try {
            if (!PlainIds.of(service, id).equals(owner.owner())) {
                call.permit().checkMayJoin(service);
            }
            return true;
        } catch (HubException notAllowed) {
            return false;
        }
    }

    /** For an endpoint whose registration has ended, and which callers may have picked before. It unlists nothing. */
    private Reply withdrawUnregistered(Call call) throws InterruptedException {
        String service = Rules.checkService(call.path("service"));
        call.permit().checkMayJoin(service);
        JsonValue body = BodyFields.WITHDRAWAL.check(call.json());
        // Callers know it by its id, which its address does not settle. A wrong guess would be confirmed at once.
        Endpoint endpoint =
                DiscoveryJson.readEndpoint(body).withId(body.get("id").string());
        Wait wait = waitOf(call);
        authority.checkLive();
        Exit exit = directory
                .find(service, endpoint.id())
                .map(listed -> listed.address().equals(endpoint.address()) ? Exit.SUCCEEDED_IN_PLACE : Exit.BY_CHANGE)
                .orElse(Exit.EARLIER);
        return awaitLetGo(service, endpoint.id(), exit, wait);
    }

    private Wait waitOf(Call call) {
        call.checkQuerySpelling("timeout_ms", "remaining_ms");
        long askedMillis = call.number("timeout_ms", DEFAULT_TIMEOUT_MILLIS, Long.MAX_VALUE);
        Duration wait = Deadline.shorter(Duration.ofMillis(askedMillis), maxWait);
        return new Wait(Deadline.after(wait), call.number("remaining_ms", 0, Long.MAX_VALUE) > wait.toMillis());
    }

    private Reply awaitLetGo(String service, String id, Exit exit, Wait wait) throws InterruptedException {
        if (exit == Exit.EARLIER) {
            directory.departed(service, id);
        }
        WithdrawalRequest request = new WithdrawalRequest(
                service, id, exit, wait.deadline.remaining(), wait.willRepeat, directory.plainWatchers(service));
        return Reply.json(WithdrawalBody.tree(sessions.awaitLetGo(request)));
    }
}
