package dev.muster.discovery.internal;

import dev.muster.discovery.MalformedException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A value read from files, and read again when they change. If the new contents are no good, the last value stays. */
final class Reloaded<T> {
    private static final Logger LOG = LoggerFactory.getLogger(Reloaded.class);
    private static final Duration LOOK_EVERY = Duration.ofSeconds(1);
    private static final int MAX_FILE_BYTES = 1 << 20;

    private final List<Path> files;
    private final Parser<T> parser;
    private final ReentrantLock looking = new ReentrantLock();
    private volatile T value;
    private List<String> contents;
    private Deadline nextLook = Deadline.after(LOOK_EVERY);
    private String lastProblem = "";

    interface Parser<T> {
        T parse(List<String> contents) throws GeneralSecurityException;
    }

    Reloaded(List<Path> files, Parser<T> parser) {
        this.files = files;
        this.parser = parser;
        this.contents = read(files);
        this.value = parse(files, parser, contents);
    }

    T get() {
        if (looking.tryLock()) {
            try {
                if (nextLook.hasPassed()) {
                    nextLook = Deadline.after(LOOK_EVERY);
                    look();
                }
            } finally {
                looking.unlock();
            }
        }
        return value;
    }

    private void look() {
        try {
            List<String> now = read(files);
            if (!now.equals(contents)) {
                value = parse(files, parser, now);
                contents = now;
                LOG.info("Reloaded {}", names(files));
            }
            lastProblem = "";
        } catch (MalformedException e) {
            if (!lastProblem.equals(Text.describe(e))) {
                lastProblem = Text.describe(e);
                LOG.warn("Keeping what was loaded before: {}", lastProblem);
            }
        }
    }

    private static List<String> read(List<Path> files) {
        return files.stream().map(file -> TextFiles.read(file, MAX_FILE_BYTES)).toList();
    }

    private static <T> T parse(List<Path> files, Parser<T> parser, List<String> contents) {
        try {
            return parser.parse(contents);
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw new MalformedException("cannot use " + names(files) + ": " + Text.describe(e), e);
        }
    }

    private static String names(List<Path> files) {
        return files.stream().map(file -> Text.escape(file.toString())).collect(Collectors.joining(" with "));
    }
}
