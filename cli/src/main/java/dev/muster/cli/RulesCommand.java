package dev.muster.cli;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.HubRules;
import dev.muster.hub.protocol.internal.Shares;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "rules",
        description = "Shows the cordons and the splits: who set each, why, since when and until when.",
        footer = "  muster rules")
final class RulesCommand extends OperatorCommand {
    @Option(names = "--json", description = "Prints the answer of GET /v1/rules.")
    boolean json;

    @Override
    int run(HubClient hub) {
        HubRules rules = hub.operator().rules();
        if (json) {
            out().println(rules.toJson());
        } else if (rules.cordons().isEmpty() && rules.splits().isEmpty()) {
            log("there are no cordons and no splits");
        } else {
            rules.cordons()
                    .forEach(cordon -> print(
                            "cordon " + cordon.selector(),
                            "matches " + Lines.endpoints(cordon.endpoints()),
                            cordon,
                            cordon.until()));
            rules.splits()
                    .forEach(split -> print(
                            "split " + Shares.text(split.percent()) + " to " + split.selector(),
                            sides(split),
                            split,
                            Optional.empty()));
        }
        return 0;
    }

    static String sides(HubRules.Split split) {
        return Shares.text(split.matching().percent()) + " on "
                + Lines.endpoints(split.matching().endpoints()) + ", "
                + Shares.text(split.others().percent()) + " on the other "
                + split.others().endpoints();
    }

    private void print(String title, String now, HubRules.Rule rule, Optional<Instant> until) {
        out().println(Text.escape(title));
        Stream.of(
                        "now     " + now,
                        "by      " + rule.by(),
                        rule.reason().map(why -> "reason  " + why).orElse(""),
                        "since   " + Lines.time(rule.since()),
                        until.map(end -> "until   " + Lines.time(end)).orElse(""))
                .filter(line -> !line.isEmpty())
                .forEach(line -> out().println("  " + Text.escape(line)));
    }
}
