package dev.muster.hub.server.internal.health;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.text.Text;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.net.Socket;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/**
 * A GET on a new connection, judged by the head of its answer alone. The JDK's client is not used, since it keeps connections,
 * which hides a server that no longer accepts, and its errors quote what the server sent.
 */
public final class HttpProbe implements Probe {
    private static final int MAX_REDIRECTS = 10;
    private static final int MAX_HEAD_BYTES = 256 << 10;
    private static final int MAX_BODY_BYTES = 64 << 10;
    private static final Duration BODY_TIME = Duration.ofMillis(100);
    private static final Pattern STATUS = Pattern.compile("(?s)HTTP/1\\.[01] ([0-9]{3})\\b.*");
    private static final Pattern LOCATION = Pattern.compile("(?im)^location:(.*)$");

    private final CheckUrl url;
    private final @Nullable SSLContext tls;
    private final Dialer dialer;
    private final Runner runner;

    /** Who runs the check. */
    public enum Runner {
        /** A provider checks its own server. It follows redirects on that server, and takes any other for a pass. */
        PROVIDER("--check-ca"),
        /** The hub checks what an operator has named. It follows no redirect, and takes only 2xx. */
        HUB("the hub's check_ca_file");

        private final String trustSetting;

        Runner(String trustSetting) {
            this.trustSetting = trustSetting;
        }
    }

    private record Head(int status, Optional<String> location) {}

    public HttpProbe(CheckUrl url, @Nullable SSLContext tls, Dialer dialer, Runner runner) {
        this.url = url;
        this.tls = tls;
        this.dialer = dialer;
        this.runner = runner;
    }

    @Override
    public void run(Deadline deadline) throws IOException {
        CheckUrl next = url;
        for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
            Head head = get(next, deadline);
            if (runner == Runner.HUB && head.status() >= 300) {
                throw new ProtocolException("it answers " + head.status()
                        + (head.status() < 400 ? ", and the hub follows no redirect" : ""));
            }
            // A redirect often leads to a login page, whose refusal says nothing of the server's health.
            if (head.status() >= (redirects > 0 && url.login().isEmpty() ? 500 : 400)) {
                throw new ProtocolException(
                        "it answers " + head.status() + (redirects > 0 ? " after a redirect" : "") + advice(head));
            }
            Optional<CheckUrl> further =
                    head.status() / 100 == 3 ? head.location().flatMap(next::follow) : Optional.empty();
            if (further.isEmpty()) {
                return;
            }
            next = further.get();
        }
    }

    private String advice(Head head) {
        if (head.status() != 401) {
            return "";
        }
        return url.login().isEmpty() ? ": put USER:PASSWORD@ before the host" : ", so it refuses the login";
    }

    private Head get(CheckUrl target, Deadline deadline) throws IOException {
        try (Socket plain = dialer.connect(deadline);
                Socket socket = tls == null ? plain : secure(tls, plain, deadline)) {
            String request = "GET " + target.target() + " HTTP/1.1\r\nHost: " + target.authority()
                    + "\r\nUser-Agent: muster-check\r\nAccept: */*\r\nConnection: close\r\n"
                    + target.authorization()
                            .map(value -> "Authorization: " + value + "\r\n")
                            .orElse("")
                    + "\r\n";
            socket.getOutputStream().write(request.getBytes(US_ASCII));
            InputStream in = new BufferedInputStream(socket.getInputStream());
            Head head;
            do {
                head = readHead(socket, in, deadline);
            } while (head.status() < 200);
            skipBody(
                    socket,
                    in,
                    Deadline.after(
                            Deadline.shorter(BODY_TIME, deadline.remaining().dividedBy(4))));
            // Closing a TLS socket would otherwise wait for more input.
            socket.setSoTimeout(1);
            return head;
        }
    }

    private Socket secure(SSLContext context, Socket plain, Deadline deadline) throws IOException {
        String name = Hosts.certificateName(url.server().host());
        SSLSocket socket = (SSLSocket) context.getSocketFactory()
                .createSocket(plain, name, url.server().port(), true);
        SSLParameters parameters = socket.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        socket.setSSLParameters(parameters);
        socket.setSoTimeout(Dialer.millisLeft(deadline));
        try {
            socket.startHandshake();
            return socket;
        } catch (SSLException e) {
            if (!(e.getCause() instanceof CertificateException refusal)) {
                throw new SSLException("TLS failed: " + Text.describe(e), e);
            }
            throw new SSLException(
                    "its certificate is not trusted (" + Text.describe(Tasks.rootCause(refusal))
                            + "): name its authority with " + runner.trustSetting + ", or use --check-insecure",
                    e);
        }
    }

    private static Head readHead(Socket socket, InputStream in, Deadline deadline) throws IOException {
        ByteArrayOutputStream head = new ByteArrayOutputStream();
        String start = "HTTP/";
        for (int lineBreaks = 0; lineBreaks < 2; ) {
            socket.setSoTimeout(Dialer.millisLeft(deadline));
            int next = in.read();
            if (next < 0) {
                throw new ProtocolException("it closed the connection with no answer");
            }
            if (head.size() < start.length() && next != start.charAt(head.size())) {
                throw new ProtocolException("its answer is not HTTP");
            }
            if (head.size() == MAX_HEAD_BYTES || deadline.hasPassed()) {
                throw new ProtocolException("the headers of its answer do not end");
            }
            head.write(next);
            if (next != '\r') {
                lineBreaks = next == '\n' ? lineBreaks + 1 : 0;
            }
        }
        String text = head.toString(UTF_8);
        Matcher status = STATUS.matcher(text);
        if (!status.matches()) {
            throw new ProtocolException("its answer is not HTTP/1");
        }
        return new Head(
                Integer.parseInt(status.group(1)),
                LOCATION.matcher(text)
                        .results()
                        .findFirst()
                        .map(found -> found.group(1).strip()));
    }

    /** Lets an ordinary answer end, since many servers log an error when their client leaves early. */
    private static void skipBody(Socket socket, InputStream in, Deadline deadline) {
        byte[] chunk = new byte[8192];
        try {
            for (int total = 0, read = 0; read >= 0 && total < MAX_BODY_BYTES && !deadline.hasPassed(); total += read) {
                socket.setSoTimeout(Dialer.millisLeft(deadline));
                read = in.read(chunk);
            }
        } catch (IOException unfinished) {
            // The head has already given the verdict.
        }
    }
}
