package dev.muster.hub.server.internal.callers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.Withdrawal;
import dev.muster.hub.server.internal.callers.SimulatedCaller.Connection;
import dev.muster.hub.server.internal.callers.SimulatedCaller.Endpoint;
import dev.muster.hub.server.internal.callers.SimulatedCaller.Message;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.limits.Client;
import dev.muster.hub.server.internal.limits.Limits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * A hub, its callers and their faults, all drawn from one seed. It knows what each caller really holds, and checks every
 * confirmation against that.
 */
final class Simulation implements Callers.Effects {
    static final Duration GRACE = Duration.ofSeconds(5);
    static final Duration MEMORY = Duration.ofMinutes(5);
    static final Duration WARM_UP = Duration.ofSeconds(8);
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final List<String> SERVICES = List.of("a", "b");

    final Map<Withdrawal.Outcome, Integer> outcomes = new EnumMap<>(Withdrawal.Outcome.class);

    private final Random random;
    private final Supplier<Callers.Limits> limits;
    private final Map<UUID, SimulatedCaller> fleet = new LinkedHashMap<>();
    private final Set<Endpoint> listed = new TreeSet<>();
    private final Set<Endpoint> departed = new TreeSet<>();
    private final Map<PendingWithdrawal, Endpoint> pending = new LinkedHashMap<>();

    /** For each endpoint whose withdrawal was confirmed, the callers that the promise did not cover. */
    private final Map<Endpoint, Set<SimulatedCaller>> confirmed = new HashMap<>();

    private Callers hub;
    private Endpoint withdrawing;
    private long now;
    private long startedAt;
    private int serial;

    /** Each hub gets quotas of its own. */
    static Supplier<Callers.Limits> limits(Duration memory, Duration warmUp, int maxDisconnected, int maxFollows) {
        return () -> {
            Limits all = new Limits(Settings.DEFAULTS.with(Map.of("max_follows", maxFollows)), 1L << 30, 1024, false);
            return new Callers.Limits(GRACE, memory, warmUp, maxDisconnected, all.follows, all.notices);
        };
    }

    Simulation(long seed, Supplier<Callers.Limits> limits) {
        this.random = new Random(seed);
        this.limits = limits;
        this.hub = new Callers(limits.get(), this, now);
    }

    void run(int steps) {
        for (int step = 0; step < steps; step++) {
            if (fleet.size() < 4) {
                SimulatedCaller fresh = new SimulatedCaller(++serial);
                fleet.put(fresh.id, fresh);
            }
            SimulatedCaller caller = any(fleet.values());
            if (random.nextInt(100) < 85) {
                work(caller);
            } else if (random.nextInt(100) < 75) {
                deploy();
            } else {
                fault(caller);
            }
            checkResults();
        }
    }

    private void work(SimulatedCaller caller) {
        int draw = random.nextInt(100);
        if (caller.frozen) {
            caller.frozen = draw >= 5;
        } else if (draw < 30) {
            read(caller);
        } else if (draw < 60) {
            send(caller);
        } else if (draw < 70) {
            pick(caller);
        } else if (draw < 88 && !caller.picks.isEmpty()) {
            caller.picks.remove(any(caller.picks));
            caller.releaseWhatIsFree();
        } else if (draw >= 88 && draw < 93 && (caller.reading == null || caller.reading != caller.atHub)) {
            forgetIfLongGone(caller);
            caller.connect(new Connection());
            hub.connected(caller.id, caller.id.toString(), Client.HUB);
        } else if (draw >= 93 && draw < 99) {
            caller.follow(any(SERVICES));
        } else if (draw == 99) {
            caller.unfollow(any(SERVICES));
        }
    }

    private void deploy() {
        int draw = random.nextInt(100);
        if (draw < 45) {
            pass(Duration.ofMillis(random.nextInt(draw < 5 ? 12_000 : 1_000)));
        } else if (listed.size() < 4) {
            Endpoint endpoint = new Endpoint(any(SERVICES), ++serial);
            listed.add(endpoint);
            subscribers(endpoint).forEach(connection -> connection.events.add(caller -> caller.added(endpoint)));
        } else {
            withdrawing = any(listed);
            Endpoint endpoint = withdrawing;
            listed.remove(endpoint);
            departed.add(endpoint);
            subscribers(endpoint).forEach(connection -> connection.events.add(caller -> caller.list.remove(endpoint)));
            WithdrawalRequest request = new WithdrawalRequest(
                    ServiceKey.of(endpoint.service()),
                    "" + endpoint.number(),
                    WithdrawalRequest.Exit.BY_CHANGE,
                    TIMEOUT,
                    Duration.ZERO,
                    List.of());
            pending.put(hub.withdraw(request, now), endpoint);
        }
    }

    private void fault(SimulatedCaller caller) {
        int draw = random.nextInt(100);
        if (draw < 35) {
            caller.reading = null;
            hubSeesTheEnd(caller);
        } else if (draw < 55) {
            // A black hole: the hub goes on taking the connection for open.
            caller.reading = null;
        } else if (draw < 70) {
            caller.frozen = true;
        } else if (draw < 78) {
            restartHub();
        } else if (draw < 82) {
            pass(MEMORY.multipliedBy(random.nextInt(1, 4)).dividedBy(2));
        } else if (draw < 90) {
            caller.leaving = true;
            caller.saidGoodbye |= caller.atHub == null;
            hub.leaving(caller.id, now);
        } else {
            caller.saidGoodbye = true;
            hub.goodbye(caller.id);
        }
        fleet.values().removeIf(each -> each.saidGoodbye);
    }

    private void hubSeesTheEnd(SimulatedCaller caller) {
        if (caller.atHub != null) {
            caller.atHub = null;
            caller.brokeAtNanos = now;
            caller.saidGoodbye = caller.leaving;
            hub.disconnected(caller.id, now);
        }
    }

    private void restartHub() {
        pending.clear();
        departed.clear();
        startedAt = now;
        hub = new Callers(limits.get(), this, now);
        for (SimulatedCaller caller : fleet.values()) {
            caller.atHub = null;
            caller.leaving = false;
            caller.knownToHub.replaceAll((service, known) -> false);
        }
    }

    private void pass(Duration time) {
        now += time.toNanos();
        hub.tick(now);
    }

    private void read(SimulatedCaller caller) {
        if (caller.reading != null && !caller.reading.events.isEmpty()) {
            caller.reading.events.remove().accept(caller);
        }
    }

    private void send(SimulatedCaller caller) {
        if (caller.outbox.isEmpty() || caller.atHub == null || caller.reading != caller.atHub) {
            return;
        }
        hub.heard(caller.id, ++caller.seq);
        switch (caller.outbox.remove()) {
            case Message.Follow(String service) -> {
                hub.follow(caller.id, ServiceKey.of(service));
                caller.knownToHub.put(service, true);
                caller.atHub.subscribed.add(service);
                Set<Endpoint> snapshot = in(service, listed);
                Set<Endpoint> gone = in(service, departed);
                caller.atHub.events.add(reader -> reader.snapshot(service, snapshot, gone));
                hub.resume(caller.id, Set.of(ServiceKey.of(service)), now);
            }
            case Message.Unfollow(String service) -> {
                caller.knownToHub.remove(service);
                caller.atHub.subscribed.remove(service);
                hub.unfollow(caller.id, Set.of(ServiceKey.of(service)));
            }
            case Message.Answer(long ticket, Callers.Answer answer) -> hub.answered(caller.id, ticket, answer);
        }
    }

    private void pick(SimulatedCaller caller) {
        if (!caller.list.isEmpty()) {
            Endpoint endpoint = any(caller.list);
            caller.picks.add(endpoint);
            assertThat(confirmed.getOrDefault(endpoint, Set.of(caller)))
                    .as("the callers that may pick %s after its confirmed withdrawal", endpoint)
                    .contains(caller);
        }
    }

    @Override
    public void notify(UUID id, PendingWithdrawal withdrawal) {
        Endpoint endpoint = pending.getOrDefault(withdrawal, withdrawing);
        Connection connection = fleet.get(id).atHub;
        if (connection.subscribed.contains(endpoint.service())) {
            connection.events.add(caller -> caller.notice(withdrawal.ticket(), endpoint));
        }
    }

    @Override
    public void disconnect(UUID id) {
        fleet.get(id).atHub = null;
        fleet.get(id).brokeAtNanos = now;
    }

    private void checkResults() {
        pending.entrySet().removeIf(entry -> {
            PendingWithdrawal withdrawal = entry.getKey();
            if (!withdrawal.result().isDone()) {
                assertThat(withdrawal.ageNanos(now))
                        .as("the age of a withdrawal")
                        .isLessThan(TIMEOUT.toNanos());
                return false;
            }
            Withdrawal result = withdrawal.result().resultNow();
            outcomes.merge(result.outcome(), 1, Integer::sum);
            if (result.outcome() == Withdrawal.Outcome.CONFIRMED) {
                checkConfirmed(entry.getValue());
            } else {
                assertThat(result.reason().orElseThrow()).isNotBlank();
            }
            return true;
        });
    }

    private void checkConfirmed(Endpoint endpoint) {
        Set<SimulatedCaller> uncovered = new HashSet<>();
        for (SimulatedCaller caller : fleet.values()) {
            if (isCovered(caller, endpoint.service())) {
                assertThat(caller.picks)
                        .as("the picks of %s at a confirmed withdrawal", caller.id)
                        .doesNotContain(endpoint);
            } else {
                uncovered.add(caller);
            }
        }
        confirmed.put(endpoint, uncovered);
    }

    /** The promise leaves out only a caller that has been away for longer than the memory, or than this hub's warm-up. */
    private boolean isCovered(SimulatedCaller caller, String service) {
        forgetIfLongGone(caller);
        return caller.knownToHub.getOrDefault(service, true) || now - startedAt < WARM_UP.toNanos();
    }

    private void forgetIfLongGone(SimulatedCaller caller) {
        if (caller.atHub == null && now - caller.brokeAtNanos >= MEMORY.toNanos()) {
            caller.knownToHub.replaceAll((service, known) -> false);
        }
    }

    private List<Connection> subscribers(Endpoint endpoint) {
        return fleet.values().stream()
                .map(caller -> caller.atHub)
                .filter(connection -> connection != null && connection.subscribed.contains(endpoint.service()))
                .toList();
    }

    private static Set<Endpoint> in(String service, Set<Endpoint> endpoints) {
        return endpoints.stream()
                .filter(endpoint -> endpoint.service().equals(service))
                .collect(Collectors.toSet());
    }

    private <T> T any(Collection<T> choices) {
        return new ArrayList<>(choices).get(random.nextInt(choices.size()));
    }
}
