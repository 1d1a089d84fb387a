package dev.muster.discovery.internal.security;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.discovery.internal.text.TextFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A value read from files, and read again when they change. If the new contents are no good, the last value stays.
 *
 * <p>A change counts only once the files have been left alone for a second, because the first half of a token, or of a list of
 * authorities, is well formed too. It has no thread: {@link #get} looks at the files, at most twice a second.
 */
final class ReloadedValue<T> implements Supplier<T> {
    private static final Logger LOG = LoggerFactory.getLogger(ReloadedValue.class);
    private static final Duration LOOK_EVERY = Duration.ofMillis(500);
    private static final Duration SETTLING_TIME = Duration.ofSeconds(1);
    private static final int MAX_FILE_BYTES = 1 << 20;

    private final List<Path> files;
    private final int maxBytes;
    private final Function<byte[], String> decoder;
    private final MonotonicClock clock;
    private final Parser<T> parser;
    private final ReentrantLock looking = new ReentrantLock();
    private volatile T value;
    private volatile Deadline nextLook;
    private List<String> loaded;
    private List<String> lastSeen;
    private Deadline lastSeenSettles;
    private String lastProblem = "";

    interface Parser<T> {
        T parse(List<String> contents) throws GeneralSecurityException;
    }

    /** For PEM files. */
    ReloadedValue(List<Path> files, Parser<T> parser) {
        this(files, MAX_FILE_BYTES, Pem::text, MonotonicClock.system(), parser);
    }

    ReloadedValue(
            List<Path> files, int maxBytes, Function<byte[], String> decoder, MonotonicClock clock, Parser<T> parser) {
        this.files = files;
        this.maxBytes = maxBytes;
        this.decoder = decoder;
        this.clock = clock;
        this.parser = parser;
        loaded = read();
        value = parse(files, parser, loaded);
        lastSeen = loaded;
        lastSeenSettles = Deadline.after(SETTLING_TIME, clock);
        // A pipe, such as a shell's <(command), gives its contents once, and opening it again may block for ever.
        boolean canReadAgain = files.stream().allMatch(Files::isRegularFile);
        nextLook = Deadline.after(canReadAgain ? LOOK_EVERY : Deadline.FOREVER, clock);
    }

    @Override
    public T get() {
        if (nextLook.hasPassed()) {
            looking.lock();
            try {
                if (nextLook.hasPassed()) {
                    look();
                    nextLook = Deadline.after(LOOK_EVERY, clock);
                }
            } finally {
                looking.unlock();
            }
        }
        return value;
    }

    private void look() {
        try {
            List<String> now = read();
            if (!now.equals(lastSeen)) {
                lastSeen = now;
                lastSeenSettles = Deadline.after(SETTLING_TIME, clock);
            }
            if (now.equals(loaded)) {
                lastProblem = "";
            } else if (lastSeenSettles.hasPassed() || files.stream().allMatch(ReloadedValue::wasWrittenLongAgo)) {
                value = parse(files, parser, now);
                loaded = now;
                lastProblem = "";
                LOG.info("Reloaded {}", names(files));
            }
        } catch (MalformedException e) {
            if (!lastProblem.equals(Text.describe(e))) {
                lastProblem = Text.describe(e);
                LOG.warn("Keeping what was loaded before: {}", lastProblem);
            }
        }
    }

    /** Lets a value that is seldom asked for be current at the first asking. Call it after reading the file. */
    private static boolean wasWrittenLongAgo(Path file) {
        try {
            return Files.getLastModifiedTime(file)
                    .toInstant()
                    .isBefore(Instant.now().minus(SETTLING_TIME));
        } catch (IOException removedSinceTheRead) {
            return false;
        }
    }

    private List<String> read() {
        return files.stream()
                .map(file -> TextFiles.read(file, maxBytes, decoder))
                .toList();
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
