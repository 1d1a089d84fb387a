package dev.muster.cli;

import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

/** What every command has. Results go to standard output, and all else to standard error. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
abstract class Subcommand implements Callable<Integer> {
    @ParentCommand
    Main shared;

    @Spec
    CommandSpec spec;

    PrintWriter out() {
        return spec.commandLine().getOut();
    }

    void log(String line) {
        spec.commandLine().getErr().println("muster: " + line);
    }
}
