package dev.muster.cli.wrapper;

import dev.muster.discovery.MalformedException;
import java.util.Locale;

/** Signals' numbers on this system. */
public final class Signals {
    public static final int TERM = 15;

    static final int HUP = 1;
    static final int INT = 2;
    static final int QUIT = 3;
    static final int KILL = 9;
    static final int USR1 = Libc.LINUX ? 10 : 30;
    static final int USR2 = Libc.LINUX ? 12 : 31;
    static final int CHLD = Libc.LINUX ? 17 : 20;
    static final int CONT = Libc.LINUX ? 18 : 19;
    static final int STOP = Libc.LINUX ? 19 : 17;
    static final int WINCH = 28;

    private Signals() {}

    /** The number of a signal that servers stop on, by a name such as {@code QUIT} or {@code SIGQUIT}. */
    public static int parse(String name) {
        return switch (name.toUpperCase(Locale.ROOT).replaceFirst("^SIG", "")) {
            case "TERM" -> TERM;
            case "INT" -> INT;
            case "QUIT" -> QUIT;
            case "HUP" -> HUP;
            case "USR1" -> USR1;
            case "USR2" -> USR2;
            case "WINCH" -> WINCH;
            default -> throw new MalformedException("--stop-signal is TERM, INT, QUIT, HUP, USR1, USR2 or WINCH");
        };
    }

    /** Whether a signal is in a set that is written as Linux shows it, with the lowest bit for signal 1. */
    static boolean isIn(long set, int signal) {
        return (set >>> (signal - 1) & 1) != 0;
    }

    /** The exit status that a shell gives a process which this signal ended. */
    static int status(int signal) {
        return 128 + signal;
    }
}
