package dev.muster.hub.server.internal.config;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.security.Tls;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/**
 * The settings of the disk store.
 *
 * @param folder empty for a temporary one
 * @param cluster null for a hub that runs alone
 */
public record DiskOptions(
        Optional<Path> folder,
        String name,
        Optional<Path> restore,
        Duration stepTimeout,
        @Nullable Cluster cluster) {
    private static final List<Setting<?>> FOR_A_CLUSTER = List.of(
            Setting.CLUSTER_BIND_ADDR,
            Setting.CLUSTER_PORT,
            Setting.CLUSTER_TLS,
            Setting.JOIN,
            Setting.ELECTION_TIMEOUT);

    /** The members are addresses by name, this hub's included. */
    public record Cluster(
            SortedMap<String, Endpoint> members,
            boolean join,
            ListenerConfig listener,
            boolean insecure,
            Duration electionTimeout) {
        /** Refuses a member that this hub could reach only unprotected, over a network. */
        public void checkReachable(Endpoint member) {
            if (!listener.isTls() && !insecure && !(isLocal(member.host()) && Hosts.isLoopback(listener.address()))) {
                throw new MalformedException(
                        "beyond loopback, the members of a cluster must prove who they are: give each"
                                + " --tls-cert, --tls-key and --tls-ca, or accept that anyone who can reach the cluster port controls"
                                + " the hub with --insecure (insecure)");
            }
        }
    }

    /** For a hub that runs alone, with every other setting at its default. */
    public static DiskOptions alone(Path folder) {
        return new DiskOptions(
                Optional.of(folder),
                Setting.NAME.defaultValue(),
                Optional.empty(),
                Setting.STEP_TIMEOUT.defaultValue(),
                null);
    }

    /** Empty for another store. Throws {@link MalformedException} if the settings do not agree. */
    public static Optional<DiskOptions> of(Settings settings, ListenerConfigs listeners) {
        if (!settings.isSet(Setting.CLUSTER)) {
            refuse(settings, FOR_A_CLUSTER, "is for a member of a cluster: list the members with --cluster (cluster)");
        }
        if (!(settings.store() instanceof StoreSetting.Disk)) {
            refuse(
                    settings,
                    Settings.FOR_THE_DISK_STORE,
                    "is for the disk store: leave it out, or leave out --store (store)");
            return Optional.empty();
        }
        return Optional.of(new DiskOptions(
                settings.get(Setting.DATA).or(() -> defaultFolder(listeners.control())),
                settings.get(Setting.NAME),
                settings.get(Setting.RESTORE),
                settings.get(Setting.STEP_TIMEOUT),
                settings.get(Setting.CLUSTER)
                        .map(members ->
                                cluster(settings, members, listeners.control().tls()))
                        .orElse(null)));
    }

    private static void refuse(Settings settings, List<Setting<?>> keys, String why) {
        keys.stream().filter(settings::isSet).findFirst().ifPresent(key -> {
            throw new MalformedException(key.key() + " " + why);
        });
    }

    /** It is named for the control address, so that hubs on one machine have one each. With port 0 nothing could find it again. */
    private static Optional<Path> defaultFolder(ListenerConfig control) {
        Path state = absolute("XDG_STATE_HOME")
                .orElseGet(() -> absolute("HOME")
                        .orElse(Path.of(System.getProperty("user.home")))
                        .resolve(".local/state"));
        String name = "hub-" + Hosts.canonical(control.address()).replaceAll("[:%]", "_") + "-" + control.port();
        return control.port() == 0
                ? Optional.empty()
                : Optional.of(state.resolve("muster").resolve(name));
    }

    private static Optional<Path> absolute(String variable) {
        return Optional.ofNullable(System.getenv(variable)).map(Path::of).filter(Path::isAbsolute);
    }

    private static Cluster cluster(Settings settings, SortedMap<String, Endpoint> members, Tls tls) {
        Endpoint own = members.get(settings.get(Setting.NAME));
        if (own == null || !settings.isSet(Setting.NAME)) {
            throw new MalformedException("say which member this hub is with --name (name): one of " + members.keySet());
        }
        if (settings.get(Setting.DATA).isEmpty()) {
            throw new MalformedException("a member of a cluster needs a folder of its own: give --data (data)");
        }
        if (settings.isSet(Setting.RESTORE) && (members.size() > 1 || settings.get(Setting.JOIN))) {
            throw new MalformedException(
                    "restore begins a new cluster: list only this hub in --cluster, and then add the others");
        }
        String bind = settings.get(Setting.CLUSTER_BIND_ADDR).orElse(bindAddressOf(own.host()));
        boolean insecure = settings.get(Setting.INSECURE);
        boolean allLocal =
                Hosts.isLoopback(bind) && members.values().stream().allMatch(member -> isLocal(member.host()));
        TlsMode unlessSet = allLocal || insecure || tls.keys() == null ? TlsMode.OFF : TlsMode.REQUIRED;
        TlsMode mode = ListenerConfigs.mode(settings, Setting.CLUSTER_TLS, unlessSet, tls);
        if (mode != TlsMode.OFF && mode != TlsMode.REQUIRED) {
            throw new MalformedException("cluster_tls is off or required");
        }
        int port = settings.get(Setting.CLUSTER_PORT).orElse(own.port());
        Cluster cluster = new Cluster(
                members,
                settings.get(Setting.JOIN),
                new ListenerConfig(Setting.CLUSTER_PORT, bind, port, mode, tls),
                insecure,
                settings.get(Setting.ELECTION_TIMEOUT));
        members.values().forEach(cluster::checkReachable);
        return cluster;
    }

    private static String bindAddressOf(String host) {
        if (Hosts.literal(host).isPresent()) {
            return host;
        }
        return isLocal(host) ? "127.0.0.1" : "0.0.0.0";
    }

    private static boolean isLocal(String host) {
        return Hosts.isLoopback(host) || Hosts.withoutDot(host).equals("localhost");
    }
}
