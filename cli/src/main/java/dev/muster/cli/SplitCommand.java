package dev.muster.cli;

import dev.muster.discovery.MalformedException;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.HubRules;
import dev.muster.hub.protocol.Unlisting;
import dev.muster.hub.protocol.internal.SelectorBody;
import dev.muster.hub.protocol.internal.Shares;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "split",
        description = "Gives the matching endpoints a share of a service's traffic, however many they are.",
        customSynopsis = {"muster split SERVICE K=V SHARE [OPTIONS]", "       muster split SERVICE --clear [OPTIONS]"},
        footer = {
            "  muster split web version=2 5%%",
            "  muster split web colour=green 100%%     unlists the others, and waits as a cordon does",
            "  muster split web --clear"
        })
final class SplitCommand extends OperatorCommand {
    @Parameters(index = "0", paramLabel = "SERVICE", description = "The service's name.")
    String service = "";

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "K=V",
            description = "The metadata pair that those endpoints have.")
    @Nullable
    String pair;

    @Parameters(index = "2", arity = "0..1", paramLabel = "SHARE", description = "From 0%% to 100%%.")
    @Nullable
    String share;

    @Option(names = "--clear", description = "Removes the service's split.")
    boolean clear;

    @Mixin
    AuthorOptions author = new AuthorOptions();

    @Mixin
    WaitOptions wait = new WaitOptions();

    @Override
    int run(HubClient hub) throws InterruptedException {
        if (clear && pair == null) {
            author.operator(hub).clearSplit(service);
            out().println("cleared the split of " + service);
            return 0;
        }
        if (clear || pair == null || share == null) {
            throw new MalformedException("give either KEY=VALUE and a share such as 5%, or --clear");
        }
        Map.Entry<String, String> where = SelectorBody.pair(pair);
        double percent = Shares.parse(share);
        Unlisting result = wait.await(
                this,
                hub,
                Optional.of(service),
                author.operator(hub),
                operator -> operator.split(service, where.getKey(), where.getValue(), percent));
        advise(() -> hub.operator().rules().splits().stream()
                .filter(split -> split.selector().covers(service))
                .forEach(this::describe));
        return wait.report(this, "switched off", result);
    }

    private void describe(HubRules.Split split) {
        if (!wait.json) {
            out().println(Shares.text(split.percent()) + " to " + split.selector() + ": " + RulesCommand.sides(split));
        }
        if (split.percent() > 0 && split.matching().endpoints() == 0) {
            log("no listed endpoint matches, so the others take all until one does");
        } else if (split.percent() < 100 && split.others().endpoints() == 0) {
            log("every listed endpoint matches, so they take all until another comes");
        }
    }
}
