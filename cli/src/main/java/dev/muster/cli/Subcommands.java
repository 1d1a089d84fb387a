package dev.muster.cli;

import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.OptionSpec;

/** The commands, in the order of the help. */
final class Subcommands {
    private static final List<Class<?>> ALL = List.of(
            ServeCommand.class,
            RegisterCommand.class,
            ResolveCommand.class,
            WatchCommand.class,
            ProxyCommand.class,
            ServicesCommand.class,
            StatusCommand.class,
            CordonCommand.class,
            UncordonCommand.class,
            SplitCommand.class,
            RulesCommand.class,
            AddCommand.class,
            RemoveCommand.class,
            CallersCommand.class,
            HistoryCommand.class,
            ClusterCommand.class,
            CheckCommand.class,
            EchoCommand.class,
            CallCommand.class,
            DemoCommand.class,
            PrepareCommand.class,
            CompletionCommand.class);

    private Subcommands() {}

    /** Reading a command's options takes time and memory, so when the arguments plainly name one, this adds only that. */
    static CommandLine addTo(CommandLine muster, List<String> arguments) {
        int first = 0;
        while (first < arguments.size()
                && takesValue(muster, arguments.get(first).replaceFirst("(?s)=.*", ""))) {
            first += arguments.get(first).contains("=") ? 1 : 2;
        }
        String name = first < arguments.size() ? arguments.get(first) : "";
        List<Class<?>> named = ALL.stream()
                .filter(type -> !type.equals(CompletionCommand.class)
                        && type.getAnnotation(Command.class).name().equals(name))
                .toList();
        (named.isEmpty() ? ALL : named).forEach(muster::addSubcommand);
        return muster;
    }

    private static boolean takesValue(CommandLine muster, String option) {
        OptionSpec known = muster.getCommandSpec().optionsMap().get(option);
        return known != null && known.arity().min() > 0;
    }
}
