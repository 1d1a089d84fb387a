package dev.muster.cli;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.text.AtomicFiles;
import dev.muster.discovery.internal.text.TextFiles;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.ClusterStatus;
import dev.muster.hub.protocol.internal.Members;
import java.io.IOException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;

@Command(
        name = "cluster",
        description = "Shows the hubs of a cluster, and fails unless it has a leader.",
        footer = {
            "  muster cluster",
            "  muster cluster add d=10.0.0.4:7338",
            "  muster cluster remove a",
            "  muster cluster backup registry.backup"
        })
final class ClusterCommand extends Subcommand {
    @Option(names = "--json", scope = ScopeType.INHERIT, description = "Prints the answer of GET /v1/cluster.")
    boolean json;

    @Override
    public Integer call() {
        ClusterStatus status = ask(HubClient::cluster);
        print(status);
        return status.leader().isPresent() ? 0 : 1;
    }

    @Command(
            name = "add",
            description = "Adds a hub that was started with --join.",
            footer = "  muster cluster add d=10.0.0.4:7338")
    void add(
            @Parameters(paramLabel = "NAME=HOST:PORT", description = "Its name, and its cluster port.") String member) {
        Map.Entry<String, Endpoint> parsed = Members.parse(member);
        print(ask(hub -> hub.addMember(parsed.getKey(), parsed.getValue().address())));
    }

    @Command(
            name = "remove",
            description = "Removes a member, which then stops if it is running.",
            footer = "  muster cluster remove a")
    void remove(@Parameters(paramLabel = "NAME", description = "The member's name.") String name) {
        print(ask(hub -> hub.removeMember(name)));
    }

    @Command(
            name = "backup",
            description = "Saves the registrations and the rules, for 'muster serve --restore'.",
            footer = "  muster cluster backup registry.backup")
    void backup(@Parameters(paramLabel = "FILE", description = "It is replaced only by a whole backup.") String name)
            throws IOException {
        Path file = TextFiles.path(name).toAbsolutePath();
        byte[] backup = ask(HubClient::backup);
        AtomicFiles.replace(
                file, backup, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        log("saved " + backup.length + " bytes to " + file);
    }

    private <T> T ask(Function<HubClient, T> question) {
        try (HubClient hub = shared.openHub("only hubs form a cluster")) {
            return question.apply(hub);
        }
    }

    private void print(ClusterStatus status) {
        if (json) {
            out().println(status.toJson());
            return;
        }
        Table table = new Table("NAME", "ADDRESS", "ROLE", "LAG");
        status.members()
                .forEach(member -> table.row(
                        member.name(),
                        member.address().orElse("-"),
                        member.role(),
                        member.lag().map(String::valueOf).orElse("-")));
        table.print(out());
        if (status.leader().isEmpty()) {
            log(Lines.word(status.name())
                    + " knows of no leader: a majority of the members must be running and in touch");
        }
    }
}
