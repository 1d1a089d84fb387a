package dev.muster.cli;

import dev.muster.cli.demo.Demo;
import dev.muster.cli.demo.Load;
import dev.muster.discovery.MalformedException;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "demo",
        description =
                "Replaces every provider of a service and kills the leading hub, under load, and counts the calls that failed.",
        footer = {"  muster demo", "  muster demo --calls 1000000"})
final class DemoCommand extends Subcommand {
    @Option(
            names = "--calls",
            paramLabel = "N",
            description = "The fewest calls to spread the restart over (default 30000).")
    int calls = 30_000;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (calls < 1 || calls > Load.MAX_CALLS / 2) {
            throw new MalformedException("--calls must be from 1 to " + Load.MAX_CALLS / 2);
        }
        // The leader's death is part of the show, and needs no warning.
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "error");
        return new Demo(out(), calls).run() ? 0 : 1;
    }
}
