package dev.muster.tests.torture;

import dev.muster.tests.torture.history.Store;
import dev.muster.tests.torture.promise.Promise;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;

/** Bugs that prove the checks can fail. Each is an edit of a copy of the product's source, which the fleet then runs. */
enum PlantedBug {
    FORGETFUL_TAKEOVER(
            Store.ETCD,
            Promise.REGISTRATIONS_KEPT,
            "hub/server/src/main/java/dev/muster/hub/server/internal/catalog/Catalog.java",
            "-> join(entry, Map.of());",
            "-> {}"),
    ANY_CREDENTIAL(
            Store.ETCD,
            Promise.STALE_REFUSED,
            "hub/server/src/main/java/dev/muster/hub/server/internal/access/Secrets.java",
            "return (high | low) == 0;",
            "return true;"),
    ANY_EPOCH(
            Store.ETCD,
            Promise.STALE_REFUSED,
            "hub/server/src/main/java/dev/muster/hub/server/OwnerState.java",
            " || !held.under().epoch().equals(authorization.epoch())",
            ""),
    EAGER_RETRY(
            Store.ETCD,
            Promise.CALLS_ACCOUNTED_FOR,
            "node/runtime/src/main/java/dev/muster/node/runtime/internal/service/ServiceDestination.java",
            "failure.outcome() == Outcome.NOT_RUN",
            "failure.outcome() != Outcome.FAILED"),
    FORGOTTEN_CALLER(
            Store.ETCD,
            Promise.CONFIRMED_IS_TRUE,
            "hub/server/src/main/java/dev/muster/hub/server/internal/config/Setting.java",
            "\"caller_memory_ms\", 300_000,",
            "\"caller_memory_ms\", 5_000,"),
    DEAF_VIEW(
            Store.ETCD,
            Promise.VIEWS_CONVERGE,
            "hub/client/src/main/java/dev/muster/hub/client/internal/watch/FollowedService.java",
            "endpoints.remove(id);",
            ""),
    FORGETFUL_REPLAY(
            Store.CLUSTER,
            Promise.REGISTRATIONS_KEPT,
            "hub/server/src/main/java/dev/muster/hub/server/internal/HubReplica.java",
            "if (!restoring) {",
            "if (!restoring && !loading) {"),
    INHERITED_TTLS(
            Store.CLUSTER,
            Promise.NO_FALSE_EVICTION,
            "hub/raft/src/main/java/dev/muster/hub/raft/internal/Leadership.java",
            "table.restartTtls();",
            ""),
    RESET_REVISION(
            Store.CLUSTER,
            Promise.REVISIONS_RISE,
            "hub/server/src/main/java/dev/muster/hub/server/internal/catalog/Catalog.java",
            "revisions.set(image.revision());",
            ""),
    OWN_CALLERS_ONLY(
            Store.CLUSTER,
            Promise.CONFIRMED_IS_TRUE,
            "hub/server/src/main/java/dev/muster/hub/server/internal/callers/CallerStateMachine.java",
            "-> callers.follow(id, service)",
            "-> ifLocalSession(id, own -> callers.follow(id, service))");

    final Store store;
    final Promise breaks;

    private final String file;
    private final String right;
    private final String wrong;

    PlantedBug(Store store, Promise breaks, String file, String right, String wrong) {
        this.store = store;
        this.breaks = breaks;
        this.file = file;
        this.right = right;
        this.wrong = wrong;
    }

    /** Compiles the edited file into {@code folder}, and returns a class path on which it hides the real one. */
    String plant(String classPath, Path folder) throws IOException {
        Path original = Path.of(System.getProperty("muster.root", "."), file);
        String source = Files.readString(original);
        if (!source.contains(right) || source.indexOf(right) != source.lastIndexOf(right)) {
            throw new IllegalStateException(file + " must contain this once: " + right);
        }
        Path copy = Files.createDirectories(folder).resolve(original.getFileName());
        Files.writeString(copy, source.replace(right, wrong));
        String[] arguments = {"-proc:none", "-cp", classPath, "-d", folder.toString(), copy.toString()};
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments) != 0) {
            throw new IllegalStateException(copy + " does not compile");
        }
        return folder + File.pathSeparator + classPath;
    }
}
