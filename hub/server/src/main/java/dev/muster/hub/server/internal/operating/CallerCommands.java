package dev.muster.hub.server.internal.operating;

import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.callers.CallerSessions;
import dev.muster.hub.server.internal.callers.Follower;
import dev.muster.hub.server.internal.callers.WithdrawalRequest;
import dev.muster.hub.server.internal.callers.Withdrawals;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.Split;
import dev.muster.hub.server.internal.history.Event;
import dev.muster.hub.server.internal.registration.WithdrawalCommands;
import dev.muster.hub.server.internal.store.TimedStore;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** What an operator asks of callers: to let go of endpoints, or to be forgotten. Thread-safe. */
public final class CallerCommands {
    public static final int MAX_TARGETS = 10_000;

    private final TimedStore store;
    private final RuleWriter writer;
    private final Catalog catalog;
    private final CallerSessions sessions;
    private final Withdrawals withdrawals;

    public CallerCommands(
            TimedStore store, RuleWriter writer, Catalog catalog, CallerSessions sessions, Withdrawals withdrawals) {
        this.store = store;
        this.writer = writer;
        this.catalog = catalog;
        this.sessions = sessions;
        this.withdrawals = withdrawals;
    }

    /** One outcome for all the targets. It blocks only until their callers are being asked. */
    public CompletionStage<Withdrawal> awaitLetGo(
            String namespace, List<Target> targets, WithdrawalCommands.Wait wait) {
        if (targets.isEmpty()) {
            // While the hub warms up, callers may keep a matching endpoint that has yet to register with it.
            return CompletableFuture.completedStage(
                    sessions.isWarmingUp()
                            ? Withdrawal.unconfirmed(
                                    List.of(),
                                    "the hub has just started, so an endpoint that matches may not be back yet (wait for warm_up_ms)")
                            : Withdrawal.of(Withdrawal.Outcome.CONFIRMED));
        }
        return ask(targets, wait)
                .thenApply(ended ->
                        wait.asksAgainAfter(ended) ? ended : withdrawals.answered(subject(namespace, targets), ended));
    }

    private CompletionStage<Withdrawal> ask(List<Target> targets, WithdrawalCommands.Wait wait) {
        store.checkTakesWatches();
        store.catchUp();
        Target first = targets.getFirst();
        if (targets.size() == 1 && catalog.member(first.service(), first.id()).isEmpty()) {
            store.depart(first.service().namespace(), first.service().name(), first.id());
        }
        long revision = catalog.revision();
        Optional<Withdrawal> hopeless = targets.size() > MAX_TARGETS
                ? Optional.of(Withdrawal.unconfirmed(
                        List.of(), "the hub asks callers about up to 10,000 endpoints at once: select fewer at a time"))
                : stillListed(targets);
        if (hopeless.isPresent()) {
            return CompletableFuture.completedStage(hopeless.get());
        }
        return withdrawals
                .awaitAll(targets.stream()
                        .map(target -> wait.of(target.service(), target.id(), WithdrawalRequest.Exit.EARLIER))
                        .toList())
                .thenCompose(merged -> settle(targets, wait, revision, merged));
    }

    /** One that has been listed meanwhile, as when the other side of a switch flaps, may have been picked by a caller that had let go. */
    private CompletionStage<Withdrawal> settle(
            List<Target> targets, WithdrawalCommands.Wait wait, long askedAtRevision, Withdrawal merged) {
        Optional<Withdrawal> listed = stillListed(targets);
        if (listed.isPresent()
                || merged.outcome() != Withdrawal.Outcome.CONFIRMED
                || !leftSince(targets, askedAtRevision)) {
            return CompletableFuture.completedStage(listed.orElse(merged));
        }
        return wait.deadline().hasPassed()
                ? CompletableFuture.completedStage(
                        Withdrawal.timedOut(List.of(), "an endpoint was listed again for a moment (ask again)"))
                : ask(targets, wait);
    }

    private boolean leftSince(List<Target> targets, long revision) {
        Set<Target> all = Set.copyOf(targets);
        return targets.stream()
                .map(Target::service)
                .distinct()
                .anyMatch(service -> catalog.departedSince(service, revision + 1).stream()
                        .anyMatch(id -> all.contains(new Target(service, id))));
    }

    private Optional<Withdrawal> stillListed(List<Target> targets) {
        return targets.stream()
                .filter(target -> catalog.find(target.service(), target.id()).isPresent())
                .findFirst()
                .map(target -> Withdrawal.unconfirmed(
                        List.of(),
                        Text.quote(target.id()) + " is listed in "
                                + target.service().name() + whyListed(target)));
    }

    private String whyListed(Target target) {
        Split split = catalog.policies().splits().get(target.service());
        return split != null
                        && catalog.find(target.service(), target.id())
                                .filter(split::switchesOff)
                                .isPresent()
                ? ", since the other side of the split has no endpoint to take its calls"
                : ", so callers go on calling it (its rule may have been lifted)";
    }

    private static Withdrawals.Subject subject(String namespace, List<Target> targets) {
        Target first = targets.getFirst();
        boolean oneService =
                targets.stream().allMatch(target -> target.service().equals(first.service()));
        return new Withdrawals.Subject(
                namespace,
                oneService ? first.service().name() : null,
                targets.size() == 1 ? first.id() : null,
                targets.size());
    }

    /**
     * Stops counting the callers of a service that have this name and are not connected, on the operator's word that they have
     * ended. The name may leave out where the caller was.
     */
    public void forget(Operator operator, String name, String caller) {
        ServiceKey service = operator.service(name);
        store.checkLive();
        store.catchUp();
        List<Follower> named = sessions.followers(service).stream()
                .filter(follower -> follower.name().equals(caller)
                        || follower.name().replaceFirst(" at \\S+$", "").equals(caller))
                .toList();
        List<String> gone = named.stream()
                .filter(follower -> follower.forgottenIn() != null)
                .map(Follower::name)
                .distinct()
                .toList();
        if (gone.isEmpty()) {
            throw named.isEmpty()
                    ? new HubException(ErrorCode.NOT_FOUND, name + " has no caller named " + Text.quote(caller))
                    : new HubException(ErrorCode.CONFLICT, Text.quote(caller) + " is connected, so it may still call");
        }
        for (String each : gone) {
            sessions.forget(service, each);
            writer.note(operator.signed(Event.of(operator.namespace(), "caller_forgotten", name, (String) null))
                    .withDetail(each));
        }
    }
}
