package dev.muster.cli;

import dev.muster.cli.health.HealthCheck;
import dev.muster.cli.wrapper.Registration;
import dev.muster.cli.wrapper.Signals;
import dev.muster.cli.wrapper.StopPolicy;
import dev.muster.cli.wrapper.Supervisor;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Registry;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.registry.Rules;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "register",
        description = "Lists an endpoint until stopped, then withdraws it and waits for its callers to let go.",
        customSynopsis = "muster register SERVICE HOST:PORT [OPTIONS] [-- COMMAND...]",
        footer = {
            "  muster register greeter 127.0.0.1:12000 --meta zone=a --weight 50",
            "  muster register api 127.0.0.1:8080 --check http://127.0.0.1:8080/health",
            "  muster register files 127.0.0.1:8000 -- python3 -m http.server 8000"
        })
final class RegisterCommand extends Subcommand {
    @Parameters(index = "0", paramLabel = "SERVICE", description = "The service's name.")
    String service = "";

    @Parameters(index = "1", paramLabel = "HOST:PORT", description = "The address that callers dial.")
    String address = "";

    @Parameters(
            index = "2..*",
            paramLabel = "COMMAND",
            description =
                    "A server to run. It is listed only while its port or URL answers, and is stopped after the withdrawal.")
    List<String> command = new ArrayList<>();

    @Option(names = "--ttl", paramLabel = "TIME", description = "How long it stays listed after a crash (default 10s).")
    Duration ttl = Lease.DEFAULT_TTL;

    @Option(
            names = "--warm-up",
            paramLabel = "TIME",
            description = "Raises its weight from a tenth over this time, once it is listed.")
    Duration warmUp = Duration.ZERO;

    @Mixin
    EndpointOptions details = new EndpointOptions();

    @Mixin
    CheckOptions checkOptions = new CheckOptions();

    @Option(
            names = "--stop-signal",
            paramLabel = "NAME",
            description = "The signal that stops the command, and the wrapper too (default TERM).")
    String stopSignal = "TERM";

    @Option(
            names = "--stop-timeout",
            paramLabel = "TIME",
            description = "How long the command has to stop before it is killed (default 15s).")
    Duration stopTimeout = StopPolicy.DEFAULT_TIMEOUT;

    private volatile boolean everListed;

    @Override
    public Integer call() throws InterruptedException {
        List<byte[]> afterOptions = shared.arguments.afterOptions();
        if (command.size() > afterOptions.size()) {
            throw new MalformedException(Arguments.unexpected(command.getFirst()) + ": put -- before a command to run");
        }
        if (command.size() < afterOptions.size()) {
            throw new MalformedException("SERVICE and HOST:PORT go before --, and only the command after it");
        }
        Endpoint endpoint = endpoint();
        StopPolicy policy = new StopPolicy(Signals.parse(stopSignal), stopTimeout);
        Optional<HealthCheck> check = checkOptions.check(endpoint, ttl, this::log);
        CompletableFuture<Boolean> stop = Termination.requested(stopTimeout);
        try (Registry registry = shared.openRegistry()) {
            if (!command.isEmpty()) {
                HealthCheck server = check.orElseGet(() -> HealthCheck.ofPort(endpoint, ttl, this::log));
                return new Supervisor(registration(registry, endpoint, server), policy, stop, this::log)
                        .run(afterOptions);
            }
            Hold.Builder hold = hold(registry, endpoint, check);
            if (check.isPresent()) {
                // The first registration may be long in coming, so a wrong address is found out now.
                registry.resolve(service);
                hold.readyWhen(check.get()::passes);
            }
            return holdUntil(stop, hold);
        }
    }

    private Hold.Builder hold(Registry registry, Endpoint endpoint, Optional<HealthCheck> check) {
        String checked = check.map(HealthCheck::toString).orElse(address);
        return Hold.builder(registry, service, endpoint)
                .ttl(ttl)
                .warmUp(warmUp)
                .onStatus(status -> announce(endpoint, checked, status));
    }

    private Registration registration(Registry registry, Endpoint endpoint, HealthCheck check) {
        return new Registration() {
            @Override
            public void holdUntil(CompletableFuture<?> end, Runnable onPass) {
                Hold.Builder hold = hold(registry, endpoint, Optional.of(check)).readyWhen(() -> {
                    boolean passes = check.passes();
                    if (passes) {
                        onPass.run();
                    }
                    return passes;
                });
                // One that is to withdraw at once must first have registered, to replace what an earlier JVM left.
                RegisterCommand.this.holdUntil(end, end.isDone() ? hold : hold.waitForRegistry());
            }

            @Override
            public boolean answers() {
                return check.passes();
            }
        };
    }

    /** Rides out every failure but a token that never worked. */
    private int holdUntil(CompletableFuture<?> end, Hold.Builder builder) {
        CompletableFuture<Throwable> refused = new CompletableFuture<>();
        Consumer<Throwable> log = new ErrorLog(this::log);
        builder.onError(failure -> {
            if (!Advice.isTokenRefusal(failure) || everListed) {
                log.accept(failure);
            } else {
                refused.complete(failure);
            }
        });
        try (Hold hold = builder.start()) {
            CompletableFuture.anyOf(end, refused).join();
            if (refused.isDone()) {
                throw (RuntimeException) refused.join();
            }
            Withdrawal withdrawal = hold.withdraw();
            out().println("withdrawn, " + withdrawal);
            return withdrawal.outcome() == Withdrawal.Outcome.UNKNOWN ? 1 : 0;
        }
    }

    private void announce(Endpoint endpoint, String checked, Hold.Status status) {
        String entry = endpoint + " in " + service;
        switch (status) {
            case LISTED -> {
                everListed = true;
                out().println("registered " + entry);
            }
            case CORDONED -> {
                everListed = true;
                log("an operator keeps " + entry + " unlisted; 'muster rules' says who and why");
            }
            case NOT_READY -> log(entry + " is not listed until " + checked + " answers");
            case LOST -> log("lost " + entry + "; registering again");
            case SUPERSEDED -> log("another registration replaced " + entry + "; waiting for it to go");
            case REFUSED -> log("the registry refuses " + entry + "; trying again");
            case CLOSED -> {}
        }
    }

    private Endpoint endpoint() {
        Endpoint endpoint = details.at(address);
        Rules.checkRegistration(service, endpoint, ttl);
        Rules.checkWarmUp(warmUp);
        return endpoint;
    }
}
