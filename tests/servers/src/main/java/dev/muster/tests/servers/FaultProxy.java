package dev.muster.tests.servers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A TCP proxy to a loopback port that delays, drops or swallows traffic on request. */
public final class FaultProxy implements AutoCloseable {
    private static final long LONGEST_HOLD_SECONDS = 120;

    /** What becomes of a connection when it carries a chosen request. */
    public enum Fault {
        /** The request waits until it is released. */
        HOLD,
        /** The request waits until it is released, and then reaches a server that never learns that its client gave up. */
        STRAGGLE,
        /** The request is forwarded, and the connection is cut when the answer comes. */
        DROP_ANSWER,
        /** The connection is cut, and the request is not forwarded. */
        CUT,
        /** The connection stays open and forwards nothing more. */
        BLACK_HOLE
    }

    /** A fault that waits for its request. */
    public static final class Trap {
        private final String text;
        private final Fault fault;
        private final CountDownLatch sprung = new CountDownLatch(1);
        private final CountDownLatch released = new CountDownLatch(1);

        private Trap(String text, Fault fault) {
            this.text = text;
            this.fault = fault;
        }

        public void awaitSprung() throws InterruptedException {
            if (!sprung.await(LONGEST_HOLD_SECONDS, SECONDS)) {
                throw new AssertionError("no request with " + text);
            }
        }

        public void release() {
            released.countDown();
        }
    }

    private final ServerSocket listener;
    private final Set<Connection> connections = ConcurrentHashMap.newKeySet();
    private final List<Trap> traps = new CopyOnWriteArrayList<>();
    private final AtomicLong answerBytes = new AtomicLong();
    private final AtomicLong swallowedRequests = new AtomicLong();
    private final int target;
    private volatile Duration answerDelay = Duration.ZERO;
    private volatile boolean refusing;
    private volatile boolean swallowing;
    private volatile @Nullable String refusedOpening;

    public FaultProxy(int target) {
        this(InetAddress.getLoopbackAddress(), 0, target);
    }

    /** Listens at a chosen loopback address, so that it can have the same port as its target. */
    public FaultProxy(InetAddress address, int port, int target) {
        this.target = target;
        try {
            listener = new ServerSocket(port, 1024, address);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Thread.startVirtualThread(this::accept);
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Applies a fault once, to the next bytes from a client that contain {@code text}. */
    public Trap trap(String text, Fault fault) {
        Trap trap = new Trap(text, fault);
        traps.add(trap);
        return trap;
    }

    /** Disarms the traps that have not sprung. */
    public void removeTraps() {
        traps.clear();
    }

    /** The open connections forward nothing more; new ones work. */
    public void blackHoleOpenConnections() {
        connections.forEach(connection -> connection.blackHoled = true);
    }

    /** As {@link #blackHoleOpenConnections()}, for those that carried {@code text} last. */
    public void blackHoleOpenConnections(String text) {
        connections.forEach(connection -> connection.blackHoled |= connection.lastRequest.contains(text));
    }

    /** Delivers each of the server's bytes this long after it was sent. */
    public void delayAnswers(Duration delay) {
        answerDelay = delay;
    }

    /** While true, connections are cut, new ones at once. */
    public void refuse(boolean refuse) {
        refusing = refuse;
        if (refuse) {
            connections.forEach(Connection::close);
        }
    }

    /** Cuts the connections whose first or latest bytes contain {@code text}, open ones and new ones; null stops that. */
    public void refuseOpeningWith(@Nullable String text) {
        refusedOpening = text;
        connections.stream().filter(Connection::isRefused).forEach(Connection::close);
    }

    /** While true, connections stay open and forward nothing, new ones too. One that was swallowed never recovers. */
    public void blackHole(boolean swallow) {
        swallowing = swallow;
        if (swallow) {
            blackHoleOpenConnections();
        }
    }

    /** How many reads from clients went into a black hole. */
    public long swallowedRequests() {
        return swallowedRequests.get();
    }

    public long answerBytes() {
        return answerBytes.get();
    }

    private void accept() {
        try {
            while (true) {
                Connection connection = new Connection(listener.accept());
                Thread.startVirtualThread(connection::run);
            }
        } catch (IOException closed) {
            refuse(true);
        }
    }

    @Override
    public void close() {
        try (listener) {
            refuse(true);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private interface Pump {
        void run() throws IOException, InterruptedException;
    }

    private record Delayed(long dueNanos, ByteBuffer bytes) {}

    private final class Connection {
        private final Socket client;
        private final Socket server = new Socket();
        private final BlockingQueue<Delayed> answers = new ArrayBlockingQueue<>(1024);
        private volatile boolean blackHoled;
        private final CountDownLatch closed = new CountDownLatch(1);
        private volatile boolean dropAnswer;
        private volatile String opening = "";
        private volatile String lastRequest = "";

        Connection(Socket client) {
            this.client = client;
        }

        void run() {
            connections.add(this);
            blackHoled |= swallowing;
            untilBroken(() -> {
                if (!refusing) {
                    client.setTcpNoDelay(true);
                    server.setTcpNoDelay(true);
                    server.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), target));
                    Thread.startVirtualThread(this::readAnswers);
                    Thread.startVirtualThread(() -> untilBroken(this::deliverAnswers));
                    forwardRequests();
                }
            });
        }

        private void untilBroken(Pump pump) {
            try {
                pump.run();
            } catch (IOException | InterruptedException broken) {
                // One side has gone, which ends the connection like any other end.
            } finally {
                close();
            }
        }

        private void forwardRequests() throws IOException, InterruptedException {
            for (byte[] bytes = read(client); bytes.length > 0; bytes = read(client)) {
                String request = new String(bytes, UTF_8);
                lastRequest = request;
                if (opening.isEmpty()) {
                    opening = request;
                }
                if (isRefused()) {
                    return;
                }
                spring(request, bytes);
                if (blackHoled) {
                    swallowedRequests.incrementAndGet();
                } else {
                    server.getOutputStream().write(bytes);
                }
            }
        }

        private boolean isRefused() {
            String text = refusedOpening;
            return text != null && (opening.contains(text) || lastRequest.contains(text));
        }

        private void spring(String request, byte[] bytes) throws IOException, InterruptedException {
            for (Trap trap : List.copyOf(traps)) {
                if (!blackHoled && request.contains(trap.text) && traps.remove(trap)) {
                    blackHoled = trap.fault == Fault.BLACK_HOLE || trap.fault == Fault.STRAGGLE;
                    dropAnswer = trap.fault == Fault.DROP_ANSWER;
                    trap.sprung.countDown();
                    if (trap.fault == Fault.CUT
                            || (trap.fault == Fault.HOLD && !trap.released.await(LONGEST_HOLD_SECONDS, SECONDS))) {
                        close();
                    }
                    if (trap.fault == Fault.STRAGGLE && trap.released.await(LONGEST_HOLD_SECONDS, SECONDS)) {
                        server.getOutputStream().write(bytes);
                        closed.await(LONGEST_HOLD_SECONDS, SECONDS);
                    }
                    return;
                }
            }
        }

        /** The end of the stream is queued like its bytes, as an empty array. */
        private void readAnswers() {
            byte[] bytes;
            do {
                bytes = read(server);
                try {
                    answers.put(new Delayed(System.nanoTime() + answerDelay.toNanos(), ByteBuffer.wrap(bytes)));
                } catch (InterruptedException e) {
                    return;
                }
            } while (bytes.length > 0);
        }

        private void deliverAnswers() throws IOException, InterruptedException {
            while (!client.isClosed()) {
                Delayed answer = answers.poll(1, SECONDS);
                if (answer != null && !blackHoled) {
                    NANOSECONDS.sleep(answer.dueNanos() - System.nanoTime());
                    if (dropAnswer || answer.bytes().remaining() == 0) {
                        return;
                    }
                    answerBytes.addAndGet(answer.bytes().remaining());
                    client.getOutputStream().write(answer.bytes().array());
                }
            }
        }

        private byte[] read(Socket socket) {
            byte[] buffer = new byte[16_384];
            try {
                return Arrays.copyOf(buffer, Math.max(0, socket.getInputStream().read(buffer)));
            } catch (IOException ended) {
                return new byte[0];
            }
        }

        void close() {
            connections.remove(this);
            closed.countDown();
            try (client;
                    server) {
                answers.clear();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
