package dev.muster.tests.java17;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

class ClassVersionsTest {
    private static final int JAVA_17 = 61;

    /** The newest class version in each jar or folder. */
    private final Map<Path, Integer> newest = new HashMap<>();

    @Test
    void java17CanLoadEveryClassOfTheClientLibrariesAndTheirDependencies() throws IOException {
        for (String entry : ClientLibraries.classPath().split(File.pathSeparator, -1)) {
            Path library = Path.of(entry);
            if (Files.isDirectory(library)) {
                readFolder(library);
            } else {
                readJar(library);
            }
        }

        assertThat(newest.keySet().toString()).contains("protocol", "jetcd-core", "lettuce-core", "spring-boot");
        assertThat(newest.entrySet())
                .filteredOn(library -> library.getValue() > JAVA_17)
                .isEmpty();
    }

    private void readFolder(Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file :
                    files.filter(it -> it.toString().endsWith(".class")).toList()) {
                newest.merge(folder, version(Files.newInputStream(file)), Math::max);
            }
        }
    }

    /** Of a multi-release jar, reads the classes that Java 17 would take. */
    private void readJar(Path path) throws IOException {
        try (JarFile jar = new JarFile(path.toFile(), false, ZipFile.OPEN_READ, Runtime.Version.parse("17"))) {
            for (JarEntry entry : jar.versionedStream().toList()) {
                if (entry.getName().endsWith(".class") && !entry.getName().startsWith("META-INF/")) {
                    newest.merge(path, version(jar.getInputStream(entry)), Math::max);
                }
            }
        }
    }

    private static int version(InputStream classFile) throws IOException {
        try (DataInputStream in = new DataInputStream(classFile)) {
            // The header is the magic number, the minor version and the major version.
            return (int) (in.readLong() & 0xffff);
        }
    }
}
