package dev.muster.hub.server.internal.node;

import dev.muster.discovery.internal.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A path for a socket, in a new temporary folder that only this user may enter. Another user's node cannot see the socket
 * there, so it answers the hub by another transport rather than fail on this one.
 */
record PrivateSocket(Path folder) {
    private static final Logger LOG = LoggerFactory.getLogger(PrivateSocket.class);

    static PrivateSocket create() throws IOException {
        return new PrivateSocket(Files.createTempDirectory("muster-hub-"));
    }

    Path path() {
        return folder.resolve("node");
    }

    void delete() {
        try {
            Files.deleteIfExists(path());
            Files.deleteIfExists(folder);
        } catch (IOException e) {
            LOG.warn("Could not delete {}: {}", folder, Text.describe(e));
        }
    }
}
