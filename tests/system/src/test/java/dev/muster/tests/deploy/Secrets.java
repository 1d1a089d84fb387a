package dev.muster.tests.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.servers.Child;
import dev.muster.tests.support.Docs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The Secrets that the commands in the docs make. */
record Secrets(Path folder) {
    static Secrets make(Path folder) throws IOException, InterruptedException {
        String script = "cd \"$0\"\n" + documented("openssl");
        try (Child shell = Child.start(List.of("sh", "-ec", script, folder.toString()), Map.of())) {
            assertThat(shell.awaitExit()).as("%s", shell).isZero();
        }
        return new Secrets(folder);
    }

    List<Path> filesOf(String secret) throws IOException {
        String command = documented("kubectl create secret")
                .lines()
                .filter(line -> line.startsWith("kubectl create secret generic " + secret + " "))
                .findFirst()
                .orElseThrow(() -> new AssertionError("the docs make no Secret named " + secret));
        return Pattern.compile("--from-file=(\\S+)")
                .matcher(command)
                .results()
                .map(file -> folder.resolve(file.group(1)))
                .toList();
    }

    private static String documented(String command) throws IOException {
        return Docs.blocks("docs/installing.md", "sh").stream()
                .filter(block -> block.contains(command))
                .findFirst()
                .orElseThrow();
    }
}
