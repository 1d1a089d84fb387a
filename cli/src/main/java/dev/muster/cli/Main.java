package dev.muster.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Registry;
import dev.muster.discovery.internal.provider.UriOptions;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.discovery.internal.text.Durations;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.HubClient;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point, and the options that every command shares. */
@Command(
        name = "muster",
        description = "Service discovery and messaging that make a deploy invisible to callers.",
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        scope = ScopeType.INHERIT,
        sortOptions = false,
        usageHelpWidth = 100,
        footerHeading = "%nExamples:%n",
        footer = {
            "  muster demo                                   a rolling restart with no failed call",
            "  muster serve                                  run a hub",
            "  muster register greeter 127.0.0.1:12000       list an endpoint until stopped",
            "  muster watch greeter                          see endpoints come and go",
            "  muster proxy greeter --listen 9000            call it from any language, on a local port",
            "",
            "Exit status: 0 for success, 1 for a failure, 2 for a usage or config error, 3 for a change",
            "that was made but whose callers are not known to have let go."
        })
public final class Main {
    static final String DEFAULT_REGISTRY = "hub://localhost:1337";

    @Option(
            names = "--registry",
            paramLabel = "URI",
            scope = ScopeType.INHERIT,
            description = "The registry (MUSTER_REGISTRY; default " + DEFAULT_REGISTRY + ").")
    @Nullable
    String registry;

    @Option(
            names = "--token-file",
            paramLabel = "FILE",
            scope = ScopeType.INHERIT,
            description = "A file with the hub's or Consul's token (MUSTER_TOKEN_FILE).")
    @Nullable
    String tokenFile;

    @Option(
            names = "--tls-ca",
            paramLabel = "FILE",
            scope = ScopeType.INHERIT,
            description = "The authorities to trust, in PEM (MUSTER_TLS_CA).")
    @Nullable
    String tlsCa;

    @Option(
            names = "--tls-cert",
            paramLabel = "FILE",
            scope = ScopeType.INHERIT,
            description = "The certificate to show, in PEM (MUSTER_TLS_CERT).")
    @Nullable
    String tlsCert;

    @Option(
            names = "--tls-key",
            paramLabel = "FILE",
            scope = ScopeType.INHERIT,
            description = "That certificate's key, in PEM (MUSTER_TLS_KEY).")
    @Nullable
    String tlsKey;

    final Arguments arguments;

    private Main(Arguments arguments) {
        this.arguments = arguments;
    }

    public static void main(String[] args) {
        System.setErr(new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8));
        Main main = new Main(new Arguments(args));
        CommandLine commandLine = Subcommands.addTo(new CommandLine(main), main.arguments.text())
                .setExpandAtFiles(false)
                .setOut(writer(FileDescriptor.out))
                .setErr(writer(FileDescriptor.err))
                .registerConverter(Duration.class, Main::duration)
                .setExecutionStrategy(main::execute)
                .setParameterExceptionHandler(main::misused)
                .setExecutionExceptionHandler((failure, command, parsed) -> main.failed(failure, command));
        Termination.exit(commandLine.execute(main.arguments.text().toArray(String[]::new)));
    }

    private int execute(ParseResult parsed) {
        CommandLine command = parsed.asCommandLineList().getLast();
        try {
            arguments.checkText(command.getCommand() instanceof RegisterCommand register ? register.command.size() : 0);
        } catch (MalformedException e) {
            return failed(e, command);
        }
        return new CommandLine.RunLast().execute(parsed);
    }

    private static Duration duration(String text) {
        try {
            return Durations.parse(text);
        } catch (MalformedException e) {
            throw new CommandLine.TypeConversionException(e.getMessage());
        }
    }

    /** UTF-8 whatever the locale, or metadata would print as question marks in a bare container. */
    private static PrintWriter writer(FileDescriptor stream) {
        return new PrintWriter(new OutputStreamWriter(new FileOutputStream(stream), UTF_8), true);
    }

    private int misused(ParameterException mistake, String[] args) {
        CommandLine command = mistake.getCommandLine();
        if (args.length == 0) {
            command.usage(command.getErr());
        } else {
            String help = command.getCommandSpec().qualifiedName() + " --help";
            command.getErr().println("muster: " + describe(mistake) + " (see " + help + ")");
        }
        return ExitCode.USAGE;
    }

    /** Of arguments that fit nowhere it shows only the first, and no option's value, since that may be a password. */
    private String describe(ParameterException mistake) {
        String problem = Text.describe(mistake);
        if (mistake instanceof UnmatchedArgumentException unmatched
                && !unmatched.getUnmatched().isEmpty()) {
            String first = unmatched.getUnmatched().getFirst();
            problem = first.startsWith("-")
                    ? "unknown option " + Text.quote(first.replaceFirst("(?s)^(--[^=]*|-.).*", "$1"))
                    : Arguments.unexpected(first);
        }
        return arguments.withoutSecrets(problem);
    }

    private int failed(Exception failure, CommandLine command) {
        command.getErr().println("muster: " + arguments.withoutSecrets(Advice.explain(failure)));
        return failure instanceof MalformedException ? ExitCode.USAGE : ExitCode.SOFTWARE;
    }

    /** A flag's value, or else that of an environment variable that is set and not empty. */
    static Optional<String> flagOrEnvironment(@Nullable Object flag, String variable) {
        return flag != null
                ? Optional.of(flag.toString())
                : Optional.ofNullable(System.getenv(variable)).filter(value -> !value.isBlank());
    }

    String registryUri() {
        return flagOrEnvironment(registry, "MUSTER_REGISTRY").orElse(DEFAULT_REGISTRY);
    }

    private Optional<String> file(String parameter) {
        Object flag = switch (parameter) {
            case "token_file" -> tokenFile;
            case "ca_file" -> tlsCa;
            case "cert_file" -> tlsCert;
            default -> tlsKey;
        };
        return flagOrEnvironment(flag, UriOptions.variableOf(parameter));
    }

    Tls tls() {
        Function<String, @Nullable Path> path =
                parameter -> file(parameter).map(Path::of).orElse(null);
        return Tls.fromFiles(path.apply("ca_file"), path.apply("cert_file"), path.apply("key_file"));
    }

    Registry openRegistry() {
        return openRegistry(Optional.empty());
    }

    Registry openRegistry(Optional<String> cacheFolder) {
        return Registry.open(UriOptions.withFiles(
                registryUri(), parameter -> parameter.equals(UriOptions.CACHE_DIR) ? cacheFolder : file(parameter)));
    }

    /** @param why the start of the error for a registry that is no hub */
    HubClient openHub(String why) {
        Registry registry = openRegistry();
        if (registry instanceof HubClient hub) {
            return hub;
        }
        registry.close();
        throw new MalformedException(why + ": give a hub:// URI with --registry");
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {
                "muster " + requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "unpackaged")
            };
        }
    }
}
