package dev.muster.integrations.grpc;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Registrar;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.net.Advertising;
import dev.muster.discovery.internal.net.Nic;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import dev.muster.integrations.grpc.internal.DefaultRegistry;
import io.grpc.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a started gRPC server listed, and when closed stops it without failing a call. Thread-safe. */
public final class GrpcHold implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(GrpcHold.class);
    private static final Duration LONGEST_WITHDRAWAL = Duration.ofSeconds(10);

    private final Server server;
    private final Hold hold;
    private final Duration budget;
    private final @Nullable Thread hook;
    private final ReentrantLock stopping = new ReentrantLock();
    private @Nullable Withdrawal withdrawal;

    private GrpcHold(Builder builder, Hold hold) {
        this.server = builder.server;
        this.hold = hold;
        this.budget = builder.budget;
        this.hook = builder.closeOnSigterm ? new Thread(this::close, "muster-grpc-stop") : null;
    }

    /** For the process's default registry, the one that {@code muster:///service} channels use. */
    public static Builder builder(String service, Server server) {
        return builder(DefaultRegistry.get(), service, server);
    }

    /** For a registry that stays open until this hold is closed. */
    public static Builder builder(Registrar registry, String service, Server server) {
        return new Builder(registry, service, server);
    }

    /** The registration: its endpoint and status, and the way to change its weight or metadata. */
    public Hold hold() {
        return hold;
    }

    /**
     * Withdraws, lets the running calls finish, and cancels those that outlast the budget. An interrupt cancels them at
     * once. Every call waits for the first and gives its result. Do not call it from one of the server's handlers, which
     * it would wait for.
     */
    public Withdrawal shutdown() {
        stopping.lock();
        try {
            if (withdrawal == null) {
                withdrawal = stop();
                removeHook();
            }
            return withdrawal;
        } finally {
            stopping.unlock();
        }
    }

    /** As {@link #shutdown()}. */
    @Override
    public void close() {
        shutdown();
    }

    private Withdrawal stop() {
        Deadline deadline = Deadline.after(budget);
        Withdrawal result = Withdrawal.of(Withdrawal.Outcome.UNKNOWN);
        try {
            result = withdraw();
            if (!server.shutdown().awaitTermination(deadline.remaining().toNanos(), NANOSECONDS)) {
                LOG.warn("Cancelling the calls to {} that outlasted {}", hold.service(), Text.duration(budget));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            server.shutdownNow();
        }
        return result;
    }

    /** Takes half the budget at most, and leaves the rest to running calls. A Hold would wait longer for a silent registry. */
    private Withdrawal withdraw() throws InterruptedException {
        Duration timeout =
                Deadline.shorter(LONGEST_WITHDRAWAL, budget.dividedBy(5).multipliedBy(2));
        try {
            return Tasks.callWithin(budget.dividedBy(2), () -> hold.withdraw(timeout));
        } catch (ExecutionException | TimeoutException e) {
            LOG.warn("Stopping {} before its withdrawal has ended: {}", hold.service(), Text.describe(e));
            return Withdrawal.of(Withdrawal.Outcome.UNKNOWN);
        } finally {
            // The task may have been cancelled before it began, and the Hold must not go on renewing.
            Tasks.start("muster-grpc-withdraw", () -> hold.withdraw(timeout));
        }
    }

    private void removeHook() {
        try {
            if (hook != null) {
                Runtime.getRuntime().removeShutdownHook(hook);
            }
        } catch (IllegalStateException exiting) {
            LOG.trace("The hook has already started", exiting);
        }
    }

    /** Settings for a {@link GrpcHold}. */
    public static final class Builder {
        private final Registrar registry;
        private final String service;
        private final Server server;
        private final Map<String, String> metadata = new HashMap<>();
        private Advertising advertising = new Advertising(null, 0, null);
        private int weight = Endpoint.DEFAULT_WEIGHT;
        private Duration budget = Duration.ofSeconds(25);
        private Consumer<? super Hold.Builder> holdSettings = hold -> {};
        private boolean closeOnSigterm;

        private Builder(Registrar registry, String service, Server server) {
            this.registry = requireNonNull(registry);
            this.service = Rules.checkService(service);
            this.server = requireNonNull(server);
        }

        /** The name or IP address that callers dial. By default the bind address, or for a wildcard the likeliest interface. */
        public Builder advertise(String host) {
            Rules.checkHost(host);
            this.advertising = new Advertising(host, 0, null);
            return this;
        }

        /** As {@link #advertise(String)}, where callers reach the server on another port than it bound. */
        public Builder advertise(String host, int port) {
            if (Endpoint.of(host, port).port() == 0) {
                throw new MalformedException("cannot advertise port 0: leave it out for the port that was bound");
            }
            this.advertising = new Advertising(host, port, null);
            return this;
        }

        /** This server's share of the calls, from 0 to 65535; 100 by default. */
        public Builder weight(int weight) {
            this.weight = Rules.checkWeight(weight);
            return this;
        }

        /** Adds or replaces one metadata pair. */
        public Builder metadata(String key, String value) {
            metadata.put(requireNonNull(key), requireNonNull(value));
            return this;
        }

        /** How long a shutdown may take; 25 s by default. Callers get two fifths of it to let go, and 10 s at most. */
        public Builder budget(Duration budget) {
            this.budget = Rules.checkNotNegative("the shutdown budget", budget);
            return this;
        }

        /** Sets the Hold's TTL, readiness check and so on. Its withdrawal timeout follows from the budget instead. */
        public Builder hold(Consumer<? super Hold.Builder> settings) {
            this.holdSettings = requireNonNull(settings);
            return this;
        }

        /** Shuts down from a JVM shutdown hook: on SIGTERM, SIGINT or {@code System.exit}. */
        public Builder closeOnSigterm() {
            this.closeOnSigterm = true;
            return this;
        }

        /**
         * Registers the server. If this throws, the server is left as it was.
         *
         * @throws IllegalStateException if the server is not running on an IP port
         * @throws RegistryException if the first registration fails
         */
        public GrpcHold start() {
            Hold.Builder hold =
                    Hold.builder(registry, service, address().withWeight(weight).withMetadata(metadata));
            holdSettings.accept(hold);
            GrpcHold started = new GrpcHold(this, hold.start());
            if (started.hook != null) {
                try {
                    Runtime.getRuntime().addShutdownHook(started.hook);
                } catch (IllegalStateException exiting) {
                    started.hold.close();
                    throw exiting;
                }
            }
            return started;
        }

        private Endpoint address() {
            InetSocketAddress bound = bound();
            try {
                Advertising.Choice choice = advertising.choose(bound.getAddress(), bound.getPort(), Nic::ofThisMachine);
                LOG.info("Advertising {} for {}: {}", choice.endpoint().address(), service, choice.reason());
                return choice.endpoint();
            } catch (IOException e) {
                throw new UncheckedIOException(e.getMessage(), e);
            }
        }

        private InetSocketAddress bound() {
            String refusal = "cannot register " + service + ": its server ";
            if (server.isShutdown()) {
                throw new IllegalStateException(refusal + "has been shut down");
            }
            try {
                for (var socket : server.getListenSockets()) {
                    if (socket instanceof InetSocketAddress ip) {
                        return ip;
                    }
                }
            } catch (IllegalStateException e) {
                throw new IllegalStateException(refusal + "has not been started", e);
            }
            throw new IllegalStateException(refusal + "listens on no IP port");
        }
    }
}
