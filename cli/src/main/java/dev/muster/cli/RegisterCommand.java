package dev.muster.cli;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Registry;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.Rules;
import dev.muster.discovery.internal.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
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

    @Option(
            names = "--id",
            paramLabel = "ID",
            description = "Tells it from the service's others (default: the address).")
    @Nullable
    String id;

    @Option(names = "--ttl", paramLabel = "TIME", description = "How long it stays listed after a crash (default 10s).")
    Duration ttl = Lease.DEFAULT_TTL;

    @Option(names = "--weight", paramLabel = "N", description = "Its share of picks, 0 to 65535 (default 100).")
    int weight = Endpoint.DEFAULT_WEIGHT;

    @Option(names = "--meta", paramLabel = "K=V", description = "A metadata pair; may be repeated.")
    List<String> metadata = new ArrayList<>();

    @Option(names = "--check", paramLabel = "URL", description = "List it only while a GET of this answers 2xx or 3xx.")
    @Nullable
    String checkUrl;

    private volatile boolean everListed;

    @Override
    public Integer call() throws InterruptedException {
        Endpoint endpoint = endpoint();
        Optional<Callable<Boolean>> check = check(endpoint);
        CompletableFuture<Boolean> stop = Termination.requested();
        try (Registry registry = shared.openRegistry()) {
            Hold.Builder hold =
                    Hold.builder(registry, service, endpoint).ttl(ttl).onStatus(status -> announce(endpoint, status));
            check.ifPresent(hold::readyWhen);
            if (check.isPresent()) {
                // The first registration may be long in coming, so a wrong address is found out now.
                registry.resolve(service);
            }
            return command.isEmpty() ? holdUntil(stop, hold) : supervise(stop, hold);
        }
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

    private int supervise(CompletableFuture<Boolean> stop, Hold.Builder hold) throws InterruptedException {
        ChildServer child = ChildServer.start(command);
        try {
            holdUntil(CompletableFuture.anyOf(stop, child.exited()), hold);
        } finally {
            child.stop();
        }
        return child.status();
    }

    private void announce(Endpoint endpoint, Hold.Status status) {
        String entry = endpoint + " in " + service;
        switch (status) {
            case LISTED -> {
                everListed = true;
                out().println("registered " + entry);
            }
            case NOT_READY -> log(entry + " is not listed until " + requireNonNullElse(checkUrl, address) + " answers");
            case LOST -> log("lost " + entry + "; registering again");
            case SUPERSEDED -> log("another registration replaced " + entry + "; waiting for it to go");
            case REFUSED -> log("the registry refuses " + entry + "; trying again");
            case CLOSED -> {}
        }
    }

    private Endpoint endpoint() {
        if (!command.isEmpty()
                && !spec.commandLine().getParseResult().originalArgs().contains("--")) {
            throw new MalformedException(
                    "unexpected " + Text.quote(command.getFirst()) + ": put -- before a command to run");
        }
        Map<String, String> pairs = new HashMap<>();
        for (String pair : metadata) {
            int equals = pair.indexOf('=');
            if (equals < 1) {
                throw new MalformedException("--meta " + Text.quote(pair) + " must be KEY=VALUE");
            }
            if (pairs.put(pair.substring(0, equals), pair.substring(equals + 1)) != null) {
                throw new MalformedException("--meta repeats the key " + Text.quote(pair.substring(0, equals)));
            }
        }
        Endpoint endpoint = Endpoint.parse(address).withWeight(weight).withMetadata(pairs);
        Rules.checkRegistration(service, endpoint, ttl);
        return id == null ? endpoint : endpoint.withId(id);
    }

    private Optional<Callable<Boolean>> check(Endpoint endpoint) {
        if (checkUrl != null) {
            return Optional.of(Checks.url(checkUrl));
        }
        return command.isEmpty() ? Optional.empty() : Optional.of(Checks.port(endpoint));
    }
}
