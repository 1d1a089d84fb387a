package dev.muster.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
        name = "completion",
        description = "Prints a completion script for bash and zsh.",
        footer = "  source <(muster completion)")
final class CompletionCommand extends Subcommand {
    @Override
    public Integer call() {
        out().print(AutoComplete.bash("muster", spec.root().commandLine()));
        out().flush();
        return 0;
    }
}
