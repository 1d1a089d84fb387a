package dev.muster.tests.torture.member;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** What this process holds. */
final class Gauges {
    private Gauges() {}

    /**
     * Virtual threads included. Their carriers are the JDK's to keep. The only public way to see virtual threads is a thread
     * dump, which can crash JDK 25, so this reads the JDK's own tree of threads.
     */
    static long threads() {
        try {
            return threadsIn(Class.forName("jdk.internal.vm.ThreadContainers")
                    .getMethod("root")
                    .invoke(null));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("this JDK does not show its threads", e);
        }
    }

    private static long threadsIn(Object container) throws ReflectiveOperationException {
        Class<?> type = Class.forName("jdk.internal.vm.ThreadContainer");
        long count = ((Stream<?>) type.getMethod("threads").invoke(container))
                .filter(thread -> !((Thread) thread).getName().startsWith("ForkJoinPool-1-worker"))
                .filter(thread -> !isCached((Thread) thread))
                .count();
        for (Object child : ((Stream<?>) type.getMethod("children").invoke(container)).toList()) {
            count += threadsIn(child);
        }
        return count;
    }

    /** Such a thread is idle in a cached pool, like gRPC's, and ends by itself within a minute. */
    private static boolean isCached(Thread thread) {
        return !thread.isVirtual()
                && Stream.of(thread.getStackTrace())
                        .anyMatch(frame -> frame.getClassName().equals("java.util.concurrent.SynchronousQueue")
                                && frame.getMethodName().equals("poll"));
    }

    static long sockets() {
        try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
            return open.filter(Gauges::isSocket).count();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static boolean isSocket(Path descriptor) {
        try {
            return Files.readSymbolicLink(descriptor).toString().startsWith("socket:");
        } catch (IOException closedMeanwhile) {
            return false;
        }
    }

    static long heapKib() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1024;
    }
}
