package dev.muster.bench.node;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;

/** The floor: blocking sockets with no framing. The server echoes 64 bytes, or answers 64 zeros with 64 MiB. */
public final class PlainSocket {
    private static final byte[] FETCH = new byte[Side.SMALL_BYTES];

    private PlainSocket() {}

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
            Thread.ofPlatform().daemon().start(() -> serve(listener));
            Pairs.serveAt(String.valueOf(listener.getLocalPort()));
        } else {
            Socket socket = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0]));
            socket.setTcpNoDelay(true);
            Pairs.answer(work -> work.equals(Fetches.WORK)
                    ? Fetches.mebibytesPerSecond(() -> exchange(socket, FETCH, Fetches.BYTES))
                    : Side.medianMicros(request -> exchange(socket, request, request.length)));
        }
    }

    private static void serve(ServerSocket listener) {
        byte[] large = Side.payload(Fetches.BYTES);
        byte[] request = new byte[Side.SMALL_BYTES];
        try (listener;
                Socket socket = listener.accept()) {
            socket.setTcpNoDelay(true);
            while (socket.getInputStream().readNBytes(request, 0, request.length) == request.length) {
                socket.getOutputStream().write(Arrays.equals(request, FETCH) ? large : request);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static byte[] exchange(Socket socket, byte[] request, int replyBytes) {
        try {
            socket.getOutputStream().write(request);
            byte[] reply = new byte[replyBytes];
            socket.getInputStream().readNBytes(reply, 0, replyBytes);
            return reply;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
