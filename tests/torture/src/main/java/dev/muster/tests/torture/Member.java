package dev.muster.tests.torture;

import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A hub, a provider or a caller: one process after another, each started when the last has ended. */
final class Member {
    private final String name;
    private final Links links;
    private final Launcher launcher;
    private final History history;
    private final Path logs;
    private @Nullable Life life;
    private int starts;
    private boolean keptDown;
    private boolean retired;

    interface Launcher {
        /** Others reach the process's node at {@code door}, from where a proxy leads to {@code port}. */
        Child start(String name, int door, int port);
    }

    /** One process. */
    static final class Life {
        private final String name;
        private final Child child;
        private final Links door;
        private boolean askedToEnd;
        private boolean serving;
        private boolean working;

        private Life(String name, Launcher launcher) {
            int port = Ports.free();
            FaultProxy proxy = new FaultProxy(port);
            this.name = name;
            this.door = new Links(List.of(proxy));
            this.child = launcher.start(name, proxy.port(), port);
        }

        String name() {
            return name;
        }

        Links door() {
            return door;
        }

        /** When it began to serve, if it has. */
        OptionalLong servingSince() {
            return child.out().stream()
                    .filter(line -> line.contains(Kind.SERVING.name()))
                    .mapToLong(line -> Event.parse(line).at())
                    .findFirst();
        }

        /** Does nothing to a process that has ended, even if it ends meanwhile. */
        void signal(String signal) throws InterruptedException {
            askedToEnd |= signal.equals("KILL") || signal.equals("TERM");
            unlessEnded(() -> child.signal(signal));
        }

        /** A process rests at first, and takes commands once it serves. */
        void setWorking(boolean wanted) throws InterruptedException {
            serving = serving || servingSince().isPresent();
            if (serving && working != wanted) {
                working = wanted;
                send(wanted ? "work" : "rest");
            }
        }

        private void send(String command) throws InterruptedException {
            unlessEnded(() -> {
                child.send(command);
                return true;
            });
        }

        /** Empty if the process is ending. */
        Optional<Event> report() throws InterruptedException {
            if (askedToEnd) {
                return Optional.empty();
            }
            send("report");
            return unlessEnded(() -> Event.parse(child.awaitLine(Kind.REPORT.name())));
        }

        private interface Contact<T> {
            T make() throws InterruptedException;
        }

        private <T> Optional<T> unlessEnded(Contact<T> contact) throws InterruptedException {
            try {
                return child.isAlive() ? Optional.of(contact.make()) : Optional.empty();
            } catch (AssertionError | UncheckedIOException noAnswer) {
                child.awaitExit(Duration.ofSeconds(5));
                return Optional.empty();
            }
        }
    }

    Member(String name, Links links, Launcher launcher, History history, Path logs) {
        this.name = name;
        this.links = links;
        this.launcher = launcher;
        this.history = history;
        this.logs = logs;
    }

    /** Its way to the hubs, or a hub's to etcd or the other members. */
    Links links() {
        return links;
    }

    Optional<Life> life() {
        return Optional.ofNullable(life);
    }

    void keepDown(boolean down) {
        keptDown = down;
    }

    /** While it is retired, its process may end by itself, and no other is started. */
    void retire(boolean retire) {
        retired = retire;
    }

    boolean isRetired() {
        return retired;
    }

    /** When its process began to serve, if it has one that has. */
    OptionalLong servingSince() {
        return life == null ? OptionalLong.empty() : life.servingSince();
    }

    void supervise() throws IOException, InterruptedException {
        if (life != null && !life.child.isAlive()) {
            bury(life);
        }
        if (life == null && !keptDown && !retired) {
            life = new Life(name + "#" + ++starts, launcher);
        }
    }

    void end() throws IOException, InterruptedException {
        try (links) {
            if (life != null) {
                life.signal("KILL");
                bury(life);
            }
        }
    }

    private void bury(Life ended) throws IOException, InterruptedException {
        life = null;
        ended.door.close();
        int status = ended.child.awaitExit();
        ended.child.close();
        ended.child.out().stream().map(Event::parse).forEach(history::add);
        history.add(Event.now(ended.name, Kind.EXIT, "status", status, "asked", ended.askedToEnd || retired));
        Files.write(logs.resolve(ended.name + ".log"), ended.child.err());
    }
}
