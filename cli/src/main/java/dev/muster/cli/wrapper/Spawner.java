package dev.muster.cli.wrapper;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Starts the command in a session of its own, so that no signal from a terminal or to the wrapper's group reaches it. Unlike
 * {@link ProcessBuilder}, it passes on exact bytes and open descriptors.
 */
final class Spawner {
    private static final int ENOENT = 2;
    private static final int ENOEXEC = 8;
    private static final int EACCES = 13;
    private static final int ENOTDIR = 20;
    private static final int SIG_IGN = 1;
    private static final int SETSIGDEF = 0x04;
    private static final int SETSIGMASK = 0x08;
    private static final int SETSID = Libc.LINUX ? 0x80 : 0x400;
    private static final int MACOS_CLOEXEC_DEFAULT = 0x4000;

    /** Room for the descriptors that other threads open while the command starts. */
    private static final int SPARE_DESCRIPTORS = 64;

    /** By these, systemd names the process that its sockets and its watchdog are meant for. */
    private static final List<String> PID_VARIABLES = List.of("LISTEN_PID", "WATCHDOG_PID");

    /** The command could not be run. */
    static final class CannotRun extends Exception {
        final int status;

        private CannotRun(int error) {
            super(
                    switch (error) {
                        case ENOENT, ENOTDIR -> "no such program";
                        case EACCES -> "permission denied";
                        default -> "error " + error + " from the system";
                    });
            status = error == ENOENT || error == ENOTDIR ? 127 : 126;
        }
    }

    private final Inheritance inherited;

    Spawner(Inheritance inherited) {
        this.inherited = inherited;
    }

    /** Returns the command's process id. */
    int spawn(List<byte[]> command) throws CannotRun {
        StringBuilder ownPids = new StringBuilder();
        for (byte[] entry : inherited.environment()) {
            for (String name : PID_VARIABLES) {
                if (new String(entry, ISO_8859_1).equals(name + "=" + inherited.pid())) {
                    ownPids.append(name).append("=$$; ");
                }
            }
        }
        ByteBuffer pid = Libc.struct();
        int error = spawn(pid, ownPids.isEmpty() ? command : throughShell(ownPids, command));
        if (error == ENOEXEC) {
            // As execvp does for a script with no #! line.
            error = spawn(pid, throughShell("", command));
        }
        if (error != 0) {
            throw new CannotRun(error);
        }
        return pid.getInt(0);
    }

    private static List<byte[]> throughShell(CharSequence first, List<byte[]> command) {
        List<byte[]> line = new ArrayList<>();
        Stream.of("/bin/sh", "-c", first + "exec \"$@\"", "muster")
                .forEach(word -> line.add(word.getBytes(ISO_8859_1)));
        line.addAll(command);
        return line;
    }

    private int spawn(ByteBuffer pid, List<byte[]> command) {
        ByteBuffer actions = Libc.struct();
        Libc.call("posix_spawn_file_actions_init", actions);
        keepOnlyInheritedDescriptors(actions);

        // A child inherits that a signal is ignored only if it is ignored at that moment, and the JVM catches several.
        Map<Integer, ByteBuffer> handlers = new HashMap<>();
        ByteBuffer reset = Libc.struct().putLong(0, -1);
        Libc.call("sigdelset", reset, Signals.KILL);
        Libc.call("sigdelset", reset, Signals.STOP);
        for (int signal = 1; signal < 32; signal++) {
            if (staysIgnored(signal)) {
                ByteBuffer handler = Libc.struct();
                handlers.put(signal, handler);
                Libc.call("sigdelset", reset, signal);
                Libc.call("sigaction", signal, 0, handler);
                Libc.call("signal", signal, SIG_IGN);
            }
        }
        ByteBuffer attributes = Libc.struct();
        Libc.call("posix_spawnattr_init", attributes);
        Libc.call("posix_spawnattr_setsigdefault", attributes, reset);
        Libc.call("posix_spawnattr_setsigmask", attributes, Libc.struct());
        Libc.call(
                "posix_spawnattr_setflags",
                attributes,
                SETSID | SETSIGDEF | SETSIGMASK | (Libc.LINUX ? 0 : MACOS_CLOEXEC_DEFAULT));
        try {
            return Libc.call(
                    "posix_spawnp",
                    pid,
                    Libc.string(command.getFirst()),
                    actions,
                    attributes,
                    Libc.strings(command),
                    Libc.strings(inherited.environment()));
        } finally {
            handlers.forEach((signal, handler) -> Libc.call("sigaction", signal, handler, 0));
            Libc.call("posix_spawnattr_destroy", attributes);
            Libc.call("posix_spawn_file_actions_destroy", actions);
        }
    }

    /** The command must hear SIGTERM to be stopped, and the wrapper must hear SIGCHLD to learn its status. */
    private boolean staysIgnored(int signal) {
        return Signals.isIn(inherited.ignoredSignals(), signal) && signal != Signals.TERM && signal != Signals.CHLD;
    }

    private void keepOnlyInheritedDescriptors(ByteBuffer actions) {
        if (!Libc.LINUX) {
            inherited.descriptors().forEach(open -> Libc.call("posix_spawn_file_actions_addinherit_np", actions, open));
            return;
        }
        int highest = Stream.of(requireNonNullElse(new File("/proc/self/fd").list(), new String[0]))
                .mapToInt(Integer::parseInt)
                .max()
                .orElse(0);
        for (int descriptor = 0; descriptor <= highest + SPARE_DESCRIPTORS; descriptor++) {
            if (!inherited.descriptors().contains(descriptor)) {
                Libc.call("posix_spawn_file_actions_addclose", actions, descriptor);
            }
        }
    }
}
