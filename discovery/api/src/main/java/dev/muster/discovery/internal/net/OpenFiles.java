package dev.muster.discovery.internal.net;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How many files and sockets this process may have open. */
public final class OpenFiles {
    private OpenFiles() {}

    /** The limit is read only on Linux and is otherwise unlimited, since the portable way loads the JDK's management classes. */
    public static int limit() {
        try {
            String limits = Files.readString(Path.of("/proc/self/limits"), US_ASCII);
            Matcher soft = Pattern.compile("Max open files +([0-9]{1,9}) ").matcher(limits);
            return soft.find() ? Integer.parseInt(soft.group(1)) : Integer.MAX_VALUE;
        } catch (IOException notLinux) {
            return Integer.MAX_VALUE;
        }
    }
}
