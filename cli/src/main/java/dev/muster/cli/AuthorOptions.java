package dev.muster.cli;

import dev.muster.hub.client.HubClient;
import dev.muster.hub.client.Operator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Who makes a change, and why. */
final class AuthorOptions {
    @Option(names = "--reason", paramLabel = "TEXT", description = "Why, for the rules and the history.")
    String reason = "";

    @Option(names = "--by", paramLabel = "NAME", description = "Who you are, for the same (default: your user name).")
    @Nullable
    String name;

    Operator operator(HubClient hub) {
        Operator operator = hub.operator().because(reason);
        return name == null ? operator : operator.by(name);
    }
}
