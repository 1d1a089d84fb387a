package dev.muster.cli;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.client.Operator;
import dev.muster.hub.protocol.Unlisting;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import picocli.CommandLine.Option;

/** Waits for callers to let go, shows who has yet to, and prints the outcome. */
final class WaitOptions {
    /** The change has been made, but its callers are not known to have let go. */
    static final int NOT_CONFIRMED = 3;

    private static final int SHOWN = 10;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            description = "The longest wait for callers to let go (default 30s).")
    Duration timeout = Duration.ofSeconds(30);

    @Option(names = "--json", description = "Prints {outcome, waiting_for, reason, endpoints}.")
    boolean json;

    /** @param service the only one whose callers are waited for; empty for all */
    Unlisting await(
            Subcommand command,
            HubClient hub,
            Optional<String> service,
            Operator operator,
            Function<Operator, Unlisting> change) {
        Thread progress = Thread.ofPlatform().daemon().start(() -> showProgress(command, hub, service));
        try {
            return change.apply(operator.within(timeout));
        } finally {
            progress.interrupt();
        }
    }

    private static void showProgress(Subcommand command, HubClient hub, Optional<String> service) {
        String told = "";
        try {
            while (true) {
                Thread.sleep(500);
                String callers = holdingOn(hub, service);
                if (!callers.isEmpty() && !callers.equals(told)) {
                    command.log("waiting for " + callers);
                    told = callers;
                }
            }
        } catch (InterruptedException over) {
            Thread.currentThread().interrupt();
        }
    }

    private static String holdingOn(HubClient hub, Optional<String> service) {
        try {
            return some(hub.status().withdrawals().stream()
                    .filter(leaving -> service.orElse(leaving.service()).equals(leaving.service()))
                    .flatMap(leaving -> leaving.waitingFor().stream())
                    .distinct()
                    .sorted()
                    .map(Text::quote)
                    .toList());
        } catch (RegistryException unknownJustNow) {
            return "";
        }
    }

    private static String some(List<String> names) {
        return String.join(", ", names.subList(0, Math.min(SHOWN, names.size())))
                + (names.size() > SHOWN ? " and " + (names.size() - SHOWN) + " more" : "");
    }

    /** Returns the exit status. */
    int report(Subcommand command, String verb, Unlisting result) {
        boolean confirmed = result.withdrawal().outcome() == Withdrawal.Outcome.CONFIRMED;
        if (json) {
            command.out().println(result.toJson());
        } else if (!result.endpoints().isEmpty()) {
            command.out()
                    .println(verb + " "
                            + some(result.endpoints().stream()
                                    .map(each -> each.service() + " " + Lines.word(each.id()))
                                    .toList()));
            command.out().println(result.withdrawal());
        } else if (!confirmed) {
            command.out().println(result.withdrawal());
        }
        return confirmed ? 0 : NOT_CONFIRMED;
    }
}
