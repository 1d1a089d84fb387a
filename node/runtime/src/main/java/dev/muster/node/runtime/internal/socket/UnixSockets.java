package dev.muster.node.runtime.internal.socket;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.channel.Channel;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;

/** A Unix domain socket. */
public record UnixSockets(Path path) implements SocketKind {
    private static final String SCHEME = "uds://";

    /** The smallest limit among the systems that Java runs on. Beyond it a path may be cut short silently. */
    private static final int MAX_PATH_BYTES = 103;

    @Override
    public String key() {
        return "uds";
    }

    @Override
    public ServerChannel newListener(boolean epoll) {
        return epoll ? new EpollServerDomainSocketChannel() : new NioServerDomainSocketChannel();
    }

    @Override
    public Channel newSocket(boolean epoll) {
        return epoll ? new EpollDomainSocketChannel() : new NioDomainSocketChannel();
    }

    /** The native transport deletes whatever is at the path, so that is checked first. */
    @Override
    public SocketAddress bindAddress(boolean epoll) throws IOException {
        if (path.toString().getBytes(UTF_8).length > MAX_PATH_BYTES) {
            throw new IOException("the socket path " + path + " is over " + MAX_PATH_BYTES + " bytes");
        }
        if (Files.exists(path)) {
            if (!isSocket(path) || isListening()) {
                throw new IOException(path + " is already in use");
            }
            Files.delete(path);
        }
        return address(path, epoll);
    }

    private boolean isListening() {
        try (SocketChannel probe = SocketChannel.open(UnixDomainSocketAddress.of(path))) {
            return true;
        } catch (IOException e) {
            return !(e instanceof ConnectException);
        }
    }

    @Override
    public byte[] entry(SocketAddress bound) {
        return (SCHEME + path).getBytes(UTF_8);
    }

    @Override
    public boolean canReach(byte[] entry) {
        try {
            return isSocket(pathOf(entry));
        } catch (InvalidPathException e) {
            return false;
        }
    }

    @Override
    public List<SocketAddress> resolve(byte[] entry, boolean epoll) {
        return List.of(address(pathOf(entry), epoll));
    }

    @Override
    public void closed() throws IOException {
        Files.deleteIfExists(path);
    }

    private static Path pathOf(byte[] entry) {
        String text = new String(entry, UTF_8);
        return Path.of(text.startsWith(SCHEME) ? text.substring(SCHEME.length()) : text);
    }

    private static boolean isSocket(Path path) {
        try {
            return Files.readAttributes(path, BasicFileAttributes.class).isOther();
        } catch (IOException absent) {
            return false;
        }
    }

    private static SocketAddress address(Path path, boolean epoll) {
        return epoll ? new DomainSocketAddress(path.toString()) : UnixDomainSocketAddress.of(path);
    }
}
