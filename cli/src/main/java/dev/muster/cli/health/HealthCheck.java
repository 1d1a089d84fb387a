package dev.muster.cli.health;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.server.internal.health.CheckUrl;
import dev.muster.hub.server.internal.health.Dialer;
import dev.muster.hub.server.internal.health.HttpProbe;
import dev.muster.hub.server.internal.health.Probe;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/** Tries whether a server is ready, and logs why it is not. Thread-safe. */
public final class HealthCheck {
    private final String subject;
    private final Probe probe;
    private final Duration timeout;
    private final ReasonLog reasons;

    private HealthCheck(String subject, Probe probe, Duration ttl, Consumer<String> log) {
        this.subject = subject;
        this.probe = probe;
        // A Hold gives a check half a renewal period. Ending a little sooner leaves time to say why.
        this.timeout = Lease.renewAfter(ttl).multipliedBy(19).dividedBy(40);
        this.reasons = new ReasonLog(
                reason -> log.accept("the check of " + subject + " fails: " + reason), MonotonicClock.system());
    }

    /** Passes while the endpoint accepts connections. */
    public static HealthCheck ofPort(Endpoint endpoint, Duration ttl, Consumer<String> log) {
        Dialer dialer = new Dialer(endpoint, ServerAddress::resolve);
        return new HealthCheck(
                endpoint.address(), deadline -> dialer.connect(deadline).close(), ttl, log);
    }

    /** Passes while a GET answers 2xx, or a 3xx that leads to no server error. */
    public static HealthCheck ofUrl(CheckUrl url, Tls tls, Duration ttl, Consumer<String> log) {
        return new HealthCheck(
                url.toString(),
                new HttpProbe(
                        url,
                        url.tls() ? tls.context() : null,
                        new Dialer(url.server(), ServerAddress::resolve),
                        HttpProbe.Runner.PROVIDER),
                ttl,
                log);
    }

    public boolean passes() {
        String silence = "no answer within " + Text.duration(timeout);
        try {
            // The probe's own deadline is later, so that a silent server always gives the same reason.
            Deadline deadline = Deadline.after(timeout.plus(timeout.dividedBy(20)));
            Tasks.callWithin(timeout, () -> {
                probe.run(deadline);
                return true;
            });
            reasons.passed();
            return true;
        } catch (ExecutionException e) {
            Throwable cause = requireNonNullElse(e.getCause(), e);
            reasons.failed(cause instanceof SocketTimeoutException ? silence : Text.describe(cause));
        } catch (TimeoutException e) {
            reasons.failed(silence);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return false;
    }

    /** What is checked, with no secret. */
    @Override
    public String toString() {
        return subject;
    }
}
