package dev.muster.node.runtime.internal.socket;

import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.security.CertificateNames;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.runtime.internal.transport.IpListener;
import dev.muster.node.runtime.internal.transport.Outboxes;
import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/** TCP, in plain text or TLS. */
public record TcpSockets(IpListener listener, @Nullable SSLContext tls, boolean mutual) implements IpSockets {

    @Override
    public String key() {
        return "tcp";
    }

    @Override
    public byte[] entry(SocketAddress bound) throws IOException {
        return listener.entry(key(), ((InetSocketAddress) bound).getPort());
    }

    @Override
    public boolean isSecure() {
        return tls != null;
    }

    @Override
    public @Nullable Handshake handshake(@Nullable SocketAddress remote) {
        if (tls == null) {
            return null;
        }
        SSLEngine engine;
        if (remote instanceof InetSocketAddress peer) {
            engine = tls.createSSLEngine(certificateName(peer), peer.getPort());
            engine.setUseClientMode(true);
            engine.setSSLParameters(checkingHost(engine.getSSLParameters(), peer));
        } else {
            engine = tls.createSSLEngine();
            engine.setUseClientMode(false);
            engine.setNeedClientAuth(mutual);
        }
        SslHandler handler = new SslHandler(engine);
        handler.setCloseNotifyFlushTimeoutMillis(Outboxes.CLOSE_TIMEOUT.toMillis() / 2);
        return new Handshake(handler, handler.handshakeFuture());
    }

    /** As {@link #handshake}, for a blocking socket. Without TLS, the socket itself. */
    Socket secure(Socket socket, @Nullable InetSocketAddress remote) throws IOException {
        if (tls == null) {
            return socket;
        }
        SSLSocket secured;
        if (remote != null) {
            secured = (SSLSocket)
                    tls.getSocketFactory().createSocket(socket, certificateName(remote), remote.getPort(), true);
            secured.setSSLParameters(checkingHost(secured.getSSLParameters(), remote));
            secured.startHandshake();
            checkCertificate(secured.getSession(), remote);
        } else {
            secured = (SSLSocket) tls.getSocketFactory().createSocket(socket, null, true);
            secured.setNeedClientAuth(mutual);
        }
        return secured;
    }

    private static String certificateName(InetSocketAddress remote) {
        return Hosts.certificateName(remote.getHostString());
    }

    /** The JDK checks the name during the handshake, unless it is one that is left to {@link #checkHost}. */
    private static SSLParameters checkingHost(SSLParameters parameters, InetSocketAddress remote) {
        if (!CertificateNames.isBeyondTheJdk(certificateName(remote))) {
            parameters.setEndpointIdentificationAlgorithm("HTTPS");
        }
        return parameters;
    }

    @Override
    public void checkHost(Channel dialled, SocketAddress remote) throws IOException {
        checkCertificate(dialled.pipeline().get(SslHandler.class).engine().getSession(), remote);
    }

    private static void checkCertificate(SSLSession session, SocketAddress remote) throws IOException {
        String name = certificateName((InetSocketAddress) remote);
        try {
            if (CertificateNames.isBeyondTheJdk(name)
                    && !CertificateNames.lists((X509Certificate) session.getPeerCertificates()[0], name)) {
                throw new SSLPeerUnverifiedException("its certificate does not list the name " + name);
            }
        } catch (CertificateParsingException e) {
            throw new IOException("its certificate's names are unreadable: " + Text.describe(e), e);
        }
    }
}
