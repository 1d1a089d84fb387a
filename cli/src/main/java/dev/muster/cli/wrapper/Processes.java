package dev.muster.cli.wrapper;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;

/**
 * Finds, signals and reaps the command's processes. Those are this JVM's descendants, and whatever is in a session that one
 * of them was seen in. On Linux the first is all of them, since orphans come to this JVM. The sessions find orphans elsewhere,
 * and after a crash of the JVM.
 */
final class Processes {
    private static final int PR_SET_CHILD_SUBREAPER = 36;
    private static final int SIG_DFL = 0;
    private static final int WNOHANG = 1;
    private static final Pattern SHELL = Pattern.compile(".*/((a|ba|da|k|mk|z)?sh|busybox)");

    private final int self = Libc.call("getpid");
    private final int ownSession = Libc.call("getsid", 0);
    private final boolean listable = isListable();
    private final Set<Integer> groups = new HashSet<>();
    private Set<Integer> sessions = Set.of();
    private volatile boolean hasChildren;

    /** Makes this JVM the parent of each descendant that loses its own. */
    void adoptOrphans() {
        Libc.call("signal", Signals.CHLD, SIG_DFL);
        if (Libc.LINUX) {
            Libc.call("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
        }
    }

    void follow(Set<Integer> sessions) {
        this.sessions = sessions;
    }

    Set<Integer> sessions() {
        return sessions;
    }

    /** Reaps children on a thread until none is left, and reports the id and the exit status of each. */
    void reap(BiConsumer<Integer, Integer> onExit, Runnable onLast) {
        hasChildren = true;
        Thread.ofPlatform().name("muster-reaper").daemon().start(() -> {
            ByteBuffer status = Libc.struct();
            while (true) {
                int pid = Libc.call("waitpid", -1, status, 0);
                // A signal can fail a call that blocks, but only the lack of children fails one that does not.
                if (pid < 0 && (pid = Libc.call("waitpid", -1, status, WNOHANG)) < 0) {
                    break;
                }
                if (pid > 0) {
                    int signal = status.getInt(0) & 0x7f;
                    onExit.accept(pid, signal == 0 ? status.getInt(0) >> 8 & 0xff : Signals.status(signal));
                }
            }
            hasChildren = false;
            onLast.run();
        });
    }

    ProcessTree scan() {
        boolean childless = !hasChildren;
        if (!listable) {
            return new ProcessTree(List.of(), childless);
        }
        Map<Integer, List<ProcessHandle>> children = new HashMap<>();
        Map<ProcessHandle, Integer> parents = new HashMap<>();
        Deque<ProcessHandle> found = new ArrayDeque<>();
        ProcessHandle.allProcesses().forEach(process -> {
            int parent = process.parent().map(handle -> (int) handle.pid()).orElse(0);
            parents.put(process, parent);
            children.computeIfAbsent(parent, none -> new ArrayList<>()).add(process);
            if (parent == self || sessions.contains(Libc.call("getsid", process.pid()))) {
                found.add(process);
            }
        });
        List<ProcessTree.Member> members = new ArrayList<>();
        Set<Integer> seenSessions = new HashSet<>();
        groups.clear();
        while (!found.isEmpty()) {
            ProcessHandle process = found.remove();
            Integer parent = parents.remove(process);
            int session = Libc.call("getsid", process.pid());
            if (parent != null && session > 0 && session != ownSession) {
                found.addAll(children.getOrDefault((int) process.pid(), List.of()));
                describe(process, parent).ifPresent(members::add);
                seenSessions.add(session);
                groups.add(Libc.call("getpgid", process.pid()));
            }
        }
        sessions = seenSessions;
        return new ProcessTree(members, childless && members.isEmpty());
    }

    void signal(int pid, int signal) {
        Libc.call("kill", pid, signal);
    }

    /** Signals each process once. It does so by group, which no process that is forking can slip out of. */
    void signalAll(int signal) {
        Set<Integer> all = new HashSet<>(groups);
        all.addAll(sessions);
        // To kill(), -1 and the numbers above it mean other things than a group.
        all.stream().filter(group -> group > 1).forEach(group -> signal(-group, signal));
    }

    /** Empty for a process that has ended. */
    private static Optional<ProcessTree.Member> describe(ProcessHandle process, int parent) {
        long handled = 0;
        boolean foreground = false;
        if (Libc.LINUX) {
            Map<String, String> status = new HashMap<>();
            try {
                for (String line : Files.readAllLines(Path.of("/proc/" + process.pid() + "/status"), ISO_8859_1)) {
                    int colon = line.indexOf(':');
                    if (colon > 0) {
                        status.put(
                                line.substring(0, colon),
                                line.substring(colon + 1).strip());
                    }
                }
            } catch (IOException ended) {
                return Optional.empty();
            }
            if (status.getOrDefault("State", "").startsWith("Z")
                    && status.getOrDefault("Threads", "1").equals("1")) {
                return Optional.empty();
            }
            handled = Long.parseUnsignedLong(status.getOrDefault("SigCgt", "0"), 16)
                    | Long.parseUnsignedLong(status.getOrDefault("SigBlk", "0"), 16);
            foreground =
                    isInForeground(process, parent, Long.parseUnsignedLong(status.getOrDefault("SigIgn", "0"), 16));
        }
        long started = process.info().startInstant().map(Instant::toEpochMilli).orElse(0L);
        return Optional.of(new ProcessTree.Member((int) process.pid(), parent, started, handled, foreground));
    }

    /** A shell starts a background command with SIGINT and SIGQUIT ignored, and without the shell's standard input. */
    private static boolean isInForeground(ProcessHandle process, int parent, long ignored) {
        try {
            return !Signals.isIn(ignored, Signals.INT)
                    && !Signals.isIn(ignored, Signals.QUIT)
                    && SHELL.matcher(link(parent, "exe")).matches()
                    && link(process.pid(), "fd/0").equals(link(parent, "fd/0"));
        } catch (IOException endedOrAnotherUsers) {
            return false;
        }
    }

    private static String link(long pid, String name) throws IOException {
        return Files.readSymbolicLink(Path.of("/proc/" + pid, name)).toString();
    }

    /** False in a PID namespace that has another's {@code /proc}, whose numbers name other processes. */
    private boolean isListable() {
        try {
            return !Libc.LINUX
                    || Files.readSymbolicLink(Path.of("/proc/self")).toString().equals(String.valueOf(self));
        } catch (IOException e) {
            return false;
        }
    }
}
