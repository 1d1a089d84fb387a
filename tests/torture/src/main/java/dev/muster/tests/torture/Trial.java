package dev.muster.tests.torture;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.history.Services;
import dev.muster.tests.torture.history.Store;
import dev.muster.tests.torture.load.HubAddress;
import dev.muster.tests.torture.load.Load;
import dev.muster.tests.torture.promise.Promise;
import dev.muster.tests.torture.promise.Withdrawals;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.stream.Stream;

/** One run: a warm-up, a survey at rest, the faults under load, and a survey once the fleet has recovered. */
final class Trial {
    private static final Duration TICK = Duration.ofMillis(20);
    private static final Duration SURVEY_PERIOD = Duration.ofMillis(250);
    private static final Duration CALM_WORK = Duration.ofSeconds(2);
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final int ENOUGH_LISTED = 5 * Fleet.PROVIDERS;

    private final History history;
    private final Fleet fleet;
    private final Load load;

    private record Ongoing(Schedule.Strike strike, long fromNanos, Wound wound) {}

    private Trial(History history, Fleet fleet, Load load) {
        this.history = history;
        this.fleet = fleet;
        this.load = load;
    }

    /** Leaves the history and each process's log in {@code folder}. */
    static History run(long seed, Store store, Schedule schedule, String classPath, Path folder)
            throws IOException, InterruptedException {
        History history = new History(List.of(Event.now("trial", Kind.STORE, "store", store)));
        Files.createDirectories(folder);
        try (Fleet fleet = new Fleet(store, new Processes(classPath, history, folder));
                Load load = new Load(fleet.hubs.addresses(), fleet.addressesForClerks(), history, seed)) {
            new Trial(history, fleet, load).run(schedule);
        } finally {
            history.save(folder.resolve("history.tsv"));
        }
        return history;
    }

    private void run(Schedule schedule) throws IOException, InterruptedException {
        List<Event> before = warmUp();
        before.forEach(history::add);
        work();
        awaitWarmFleet();
        inflict(schedule);
        awaitMembers();
        awaitAudit();
        if (history.store() == Store.CLUSTER) {
            spreadProviders();
        }
        pass(CALM_WORK);
        load.stop();
        settle(before, Promise.VIEWS_CONVERGE, Promise.NO_LEAK).forEach(history::add);
    }

    private List<Event> warmUp() throws IOException, InterruptedException {
        awaitAudit();
        settle(List.of(), Promise.VIEWS_CONVERGE);
        if (history.store() != Store.ETCD) {
            load.fillLog();
        }
        work();
        pass(CALM_WORK);
        load.stop();
        return settle(List.of(), Promise.VIEWS_CONVERGE).stream()
                .map(report -> report.as(Kind.BEFORE))
                .toList();
    }

    private void work() throws IOException, InterruptedException {
        fleet.setWorking(true);
        load.start();
    }

    private void inflict(Schedule schedule) throws IOException, InterruptedException {
        Saboteur saboteur = new Saboteur(fleet);
        Queue<Schedule.Strike> coming = new ArrayDeque<>(schedule.strikes());
        Queue<Ongoing> ongoing = new PriorityQueue<>(Comparator.comparing(Trial::end));
        long began = System.nanoTime();
        Duration elapsed = Duration.ZERO;
        while (elapsed.compareTo(schedule.duration()) < 0 || !coming.isEmpty() || !ongoing.isEmpty()) {
            while (!ongoing.isEmpty() && end(ongoing.element()).compareTo(elapsed) <= 0) {
                cure(ongoing.remove());
            }
            while (!coming.isEmpty() && coming.element().start().compareTo(elapsed) <= 0) {
                Schedule.Strike strike = coming.remove();
                long from = System.nanoTime();
                saboteur.inflict(strike).ifPresent(wound -> ongoing.add(new Ongoing(strike, from, wound)));
            }
            pass(TICK);
            elapsed = Duration.ofNanos(System.nanoTime() - began);
        }
    }

    private static Duration end(Ongoing fault) {
        return fault.strike().start().plus(fault.strike().length());
    }

    private void cure(Ongoing fault) throws InterruptedException {
        fault.wound().cure().apply();
        history.add(Event.now(
                "saboteur",
                Kind.FAULT,
                "from",
                fault.fromNanos(),
                "fault",
                fault.strike().fault(),
                "target",
                fault.wound().target()));
    }

    /** The first faults would test little if the hub confirmed nothing yet, or the providers had listed nothing. */
    private void awaitWarmFleet() throws IOException, InterruptedException {
        Deadline deadline = Deadline.after(PATIENCE);
        while (load.size(Services.CHURN) < ENOUGH_LISTED && !deadline.hasPassed()) {
            pass(SURVEY_PERIOD);
        }
        long now = System.nanoTime();
        pass(Withdrawals.WARM_UP.minusNanos(now - fleet.activeSince().orElse(now)));
    }

    /** Faults drive all clients to one hub. Providers connect afresh after a rest, so that their withdrawals span hubs again. */
    private void spreadProviders() throws IOException, InterruptedException {
        load.stop();
        settle(List.of(), Promise.VIEWS_CONVERGE);
        work();
    }

    private void awaitMembers() throws IOException, InterruptedException {
        Deadline deadline = Deadline.after(PATIENCE);
        while (fleet.hubs.unfinishedChange().isPresent()) {
            if (deadline.hasPassed()) {
                throw new AssertionError("a change of members is stuck: "
                        + fleet.hubs.unfinishedChange().get());
            }
            pass(TICK);
        }
    }

    private void awaitAudit() throws IOException, InterruptedException {
        Deadline deadline = Deadline.after(PATIENCE);
        while (load.audit(fleet.hubs.addresses()).isEmpty() && !deadline.hasPassed()) {
            pass(SURVEY_PERIOD);
        }
    }

    /** Surveys the fleet at rest until the promises hold, and returns the last survey even if they never do. */
    private List<Event> settle(List<Event> before, Promise... promises) throws IOException, InterruptedException {
        Deadline deadline = Deadline.after(PATIENCE);
        while (true) {
            List<Event> survey = survey();
            History trial = new History(before);
            history.of(Kind.STORE).forEach(trial::add);
            survey.forEach(trial::add);
            if (deadline.hasPassed()
                    || Stream.of(promises)
                            .allMatch(promise -> promise.judge(trial).holds())) {
                return survey;
            }
            pass(SURVEY_PERIOD);
        }
    }

    /** Empty unless the hubs are ready, every member answers, and no call or withdrawal is under way. */
    private List<Event> survey() throws IOException, InterruptedException {
        fleet.setWorking(false);
        List<Optional<Event>> reports = new ArrayList<>();
        for (List<HubAddress> candidates : fleet.hubs.auditedAtRest()) {
            reports.add(load.audit(candidates));
        }
        for (Member member : fleet.members()) {
            if (!member.isRetired()) {
                reports.add(member.life().isPresent() ? member.life().get().report() : Optional.empty());
            }
        }
        List<Event> survey = reports.stream()
                .flatMap(Optional::stream)
                .filter(report -> !Boolean.parseBoolean(report.facts().get("busy")))
                .map(report -> report.as(Kind.AFTER))
                .toList();
        return survey.size() == reports.size() ? survey : List.of();
    }

    /** Lets time pass, and restarts whatever ends meanwhile. */
    private void pass(Duration time) throws IOException, InterruptedException {
        Deadline deadline = Deadline.after(time);
        while (!deadline.hasPassed()) {
            fleet.supervise();
            Thread.sleep(TICK);
        }
    }
}
