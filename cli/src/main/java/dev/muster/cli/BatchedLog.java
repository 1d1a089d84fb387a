package dev.muster.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.concurrent.Semaphore;

/**
 * Standard error for a hub, which logs each registration. A line after a quiet spell is written at once, and those that
 * follow closely share a write. No line is dropped: a full buffer is written by whoever fills it.
 */
final class BatchedLog extends BufferedOutputStream {
    private static final int BUFFER_BYTES = 64 * 1024;
    private static final Duration INTERVAL = Duration.ofMillis(20);

    private final Semaphore wanted = new Semaphore(0);
    private volatile boolean finished;

    private BatchedLog(OutputStream out) {
        super(out, BUFFER_BYTES);
    }

    static BatchedLog install() {
        BatchedLog log = new BatchedLog(new FileOutputStream(FileDescriptor.err));
        Thread.ofPlatform().daemon().name("muster-log").start(log::keepWriting);
        System.setErr(new PrintStream(log, true, UTF_8));
        return log;
    }

    @Override
    public void flush() throws IOException {
        if (finished) {
            super.flush();
        } else if (wanted.availablePermits() == 0) {
            wanted.release();
        }
    }

    private void keepWriting() {
        try {
            while (!finished) {
                wanted.acquire();
                super.flush();
                Thread.sleep(INTERVAL);
            }
        } catch (IOException | InterruptedException e) {
            finished = true;
        }
    }

    /** Writes what it holds, and from then on each line as it comes. */
    void finish() {
        finished = true;
        System.err.flush();
    }
}
