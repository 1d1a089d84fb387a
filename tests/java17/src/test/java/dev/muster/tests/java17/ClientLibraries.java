package dev.muster.tests.java17;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

final class ClientLibraries {
    private ClientLibraries() {}

    /** The libraries and their run-time dependencies, with nothing of the hub's or the tests'. */
    static String classPath() throws IOException {
        return Files.readString(Path.of(System.getProperty("client.classpath")));
    }
}
