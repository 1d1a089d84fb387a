package dev.muster.tests.torture;

import dev.muster.tests.torture.load.SlowReaders;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Brings a strike about. */
final class Saboteur {
    private static final Set<Fault> OF_A_CLUSTER = EnumSet.range(Fault.CUT_LINK, Fault.ADD_MEMBER);

    private final Fleet fleet;

    Saboteur(Fleet fleet) {
        this.fleet = fleet;
    }

    /** Empty if the victim is down already. */
    Optional<Wound> inflict(Schedule.Strike strike) throws InterruptedException {
        Fault fault = strike.fault();
        int choice = strike.choice();
        return switch (strike.victim()) {
            case ACTIVE_HUB, STANDBY_HUB -> onHub(strike);
            case ALL_HUBS -> onAllHubs(fault);
            case ETCD_MEMBER, ALL_OF_ETCD -> fleet.hubs.strikeStore(strike);
            case PROVIDER -> onMember(fault, fleet.providers.get(1 + choice % (Fleet.PROVIDERS - 1)));
            case MORTAL_PROVIDER -> onMember(fault, fleet.providers.getLast());
            case CALLER -> onMember(fault, fleet.callers.get(choice % Fleet.CALLERS));
            case MORTAL_CALLER -> onMember(fault, fleet.callers.getLast());
            case CLERKS -> Optional.of(new Wound("clerks", onLinks(fault, fleet.clerks)::run));
        };
    }

    private Optional<Wound> onHub(Schedule.Strike strike) throws InterruptedException {
        return OF_A_CLUSTER.contains(strike.fault())
                ? fleet.hubs.strikeStore(strike)
                : onMember(strike.fault(), fleet.hubs.victimOf(strike));
    }

    private Optional<Wound> onAllHubs(Fault fault) throws InterruptedException {
        List<Wound> wounds = new ArrayList<>();
        for (Member hub : fleet.hubs.members()) {
            onMember(fault, hub).ifPresent(wounds::add);
        }
        return Optional.of(new Wound("hubs", () -> {
            for (Wound wound : wounds) {
                wound.cure().apply();
            }
        }));
    }

    private Optional<Wound> onMember(Fault fault, Member member) throws InterruptedException {
        if (member.life().isEmpty()) {
            return Optional.empty();
        }
        Member.Life life = member.life().get();
        boolean isHub = fleet.hubs.members().contains(member);
        // Until it serves, a program has no hook, and SIGTERM would be a kill.
        if (fault == Fault.TERM && !isHub && life.servingSince().isEmpty()) {
            return Optional.empty();
        }
        Wound.Cure cure = switch (fault) {
            case KILL, TERM -> {
                life.signal(fault.name());
                member.keepDown(true);
                yield () -> member.keepDown(false);
            }
            case PAUSE -> {
                life.signal("STOP");
                yield () -> life.signal("CONT");
            }
            case CUT_NODE -> life.door().swallow()::run;
            case SLOW_READERS -> new SlowReaders(fleet.hubs.addressOf(member))::close;
            default -> onLinks(fault, member.links())::run;
        };
        return Optional.of(new Wound(life.name(), cure));
    }

    private static Runnable onLinks(Fault fault, Links links) {
        return switch (fault) {
            case PARTITION -> links.swallow();
            case REFUSE -> links.refuse();
            // A write to etcd names its key, and any request to a hub its path.
            case DROP_ANSWERS -> links.dropAnswersTo("/i");
            case DELAY_ANSWERS -> links.delayAnswers();
            default -> throw new IllegalArgumentException(fault + " is no fault of a link");
        };
    }
}
