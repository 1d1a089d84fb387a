package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.protocol.internal.WithdrawalBody;
import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Response;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.registration.Credentials;
import dev.muster.hub.server.internal.registration.WithdrawalCommands;
import dev.muster.hub.server.internal.store.TimedStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionStage;

/** The routes on which a provider waits for its callers to let go. They are on the control listener. */
public final class WithdrawalRoutes {
    private static final long DEFAULT_TIMEOUT_MILLIS = 10_000;

    private final WithdrawalCommands commands;
    private final Credentials credentials;
    private final TimedStore store;
    private final Duration maxWait;

    public WithdrawalRoutes(WithdrawalCommands commands, Credentials credentials, TimedStore store, Duration maxWait) {
        this.commands = commands;
        this.credentials = credentials;
        this.store = store;
        this.maxWait = maxWait;
    }

    public List<Route> onControl() {
        return List.of(
                Route.blocking("POST", Wire.WITHDRAW, this::withdraw).unguarded(),
                Route.blocking("POST", Wire.WITHDRAWALS, this::withdrawUnregistered)
                        .guarded());
    }

    private Response withdraw(Call call) {
        WithdrawalCommands.Wait wait = waitOf(call);
        store.catchUp();
        Authorization owner = credentials.authorize(call.instanceId(), call.credential());
        ServiceKey service = LookupRoutes.service(call, store.get(owner.owner()));
        call.unneededJson().ifPresent(BodyFields.WITHDRAWAL::check);
        return deferred(commands.withdraw(owner, service, mayJoin(call, service), call.client(), wait));
    }

    private static boolean mayJoin(Call call, ServiceKey service) {
        try {
            call.permitIn(service.namespace()).checkMayJoin(service.name());
            return true;
        } catch (HubException notAllowed) {
            return false;
        }
    }

    private Response withdrawUnregistered(Call call) {
        ServiceKey service = LookupRoutes.service(call);
        call.permit().checkMayJoin(service.name());
        JsonValue body = BodyFields.WITHDRAWAL.check(call.json());
        // The id is required. Callers know the endpoint by it, and a wrong guess from the address would be confirmed at
        // once.
        Endpoint endpoint =
                DiscoveryJson.readEndpoint(body).withId(body.get("id").string());
        WithdrawalCommands.Wait wait = waitOf(call);
        store.checkLive();
        store.catchUp();
        return deferred(commands.withdrawUnregistered(service, endpoint, wait));
    }

    private WithdrawalCommands.Wait waitOf(Call call) {
        BodyFields.checkSpelling(call.queryNames(), List.of("timeout_ms", "remaining_ms", Wire.NAMESPACE));
        return waitOf(call, maxWait);
    }

    static WithdrawalCommands.Wait waitOf(Call call, Duration maxWait) {
        long askedMillis = call.number("timeout_ms", DEFAULT_TIMEOUT_MILLIS, Long.MAX_VALUE);
        Duration wait = Deadline.shorter(Duration.ofMillis(askedMillis), maxWait);
        return new WithdrawalCommands.Wait(
                Deadline.after(wait),
                Duration.ofMillis(Math.clamp(
                        call.number("remaining_ms", 0, Long.MAX_VALUE) - wait.toMillis(),
                        0,
                        Deadline.FOREVER.toMillis())));
    }

    private static Response deferred(CompletionStage<Withdrawal> result) {
        return new Response.Deferred(result.thenApply(withdrawal -> Reply.json(WithdrawalBody.tree(withdrawal))));
    }
}
