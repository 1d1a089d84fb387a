package dev.muster.cli.wrapper;

import java.time.Duration;

/**
 * How the command is stopped, once its endpoint is withdrawn.
 *
 * @param signal the one that asks the server to stop
 * @param timeout from that signal to SIGKILL
 */
public record StopPolicy(int signal, Duration timeout) {
    /** What the withdrawal's 10 s leave of the 25 s that leaving may take. */
    public static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(15);

    /** Whether the wrapper stops on a signal, rather than passing it on. */
    boolean stopsOn(int received) {
        return received == Signals.TERM || received == Signals.INT || received == Signals.QUIT || received == signal;
    }

    /** SIGQUIT is sent on as it is, since a server that is stopped with it takes SIGTERM to mean a stop without draining. */
    int signalAfter(int received) {
        return received == Signals.QUIT && signal == Signals.TERM ? Signals.QUIT : signal;
    }
}
