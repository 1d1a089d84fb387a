package dev.muster.tests.servers;

import static dev.muster.tests.servers.Programs.command;

import java.nio.file.Files;
import java.nio.file.Path;

/** The programs of one release of etcd. */
record EtcdPrograms(Path etcd, Path etcdctl) {
    /** The release that {@code bin/test} built, or if there is none an installed one. */
    static EtcdPrograms current() {
        String built = System.getenv("MUSTER_ETCD_BIN");
        if (built == null && System.getenv("CI") != null) {
            throw Programs.missing("CI needs the etcd that bin/test builds, and names in MUSTER_ETCD_BIN");
        }
        return built == null ? installed() : in(Path.of(built));
    }

    /** The oldest release that is supported. */
    static EtcdPrograms oldest() {
        EtcdPrograms packaged = in(Programs.installed("etcd").resolve("bin"));
        EtcdPrograms found = Files.isExecutable(packaged.etcd) ? packaged : installed();
        if (!found.version().startsWith("3.4.")) {
            throw Programs.missing(found.etcd + " is etcd " + found.version() + ", and this test needs 3.4");
        }
        return found;
    }

    private static EtcdPrograms installed() {
        return new EtcdPrograms(Path.of(Programs.find("etcd", "etcd")), Path.of(Programs.find("etcd", "etcdctl")));
    }

    private static EtcdPrograms in(Path folder) {
        return new EtcdPrograms(folder.resolve("etcd"), folder.resolve("etcdctl"));
    }

    String version() {
        return Programs.run(command(etcd, "--version")).replaceFirst("(?s)\\D*([0-9.]+).*", "$1");
    }

    /** The program that restores a snapshot, which since 3.6 etcdctl does not. */
    Path restorer() {
        return version().matches("3\\.[45]\\..*") ? etcdctl : etcdctl.resolveSibling("etcdutl");
    }
}
