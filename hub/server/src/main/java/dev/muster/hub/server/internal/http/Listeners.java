package dev.muster.hub.server.internal.http;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.server.HubStartException;
import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.config.Bind;
import dev.muster.hub.server.internal.config.Binds;
import dev.muster.hub.server.internal.config.Settings;
import io.vertx.core.Context;
import io.vertx.core.Deployable;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The public and the control listener, each served by every event loop. They answer 503 until they are given routes. */
public final class Listeners {
    private static final Logger LOG = LoggerFactory.getLogger(Listeners.class);
    private static final Duration BIND_TIMEOUT = Duration.ofSeconds(30);
    private static final int ACCEPT_BACKLOG = 4096;

    private final int loops = Runtime.getRuntime().availableProcessors();
    private final Vertx vertx;
    private final EventStreams streams;
    private final BlockingCalls blocking;
    private final Connections connections;
    private final RequestBodies bodies;
    private final List<HttpServer> servers = new CopyOnWriteArrayList<>();
    private final Access access;
    private final TokenReloader tokens;
    private final Listener open;
    private final Listener control;

    private static final class Listener {
        private final Bind bind;
        private final BrowserGuard guard;
        /** To Vert.x, servers with one negative port share one free port. */
        private final int freePortKey;

        private volatile int port;
        private volatile @Nullable Router router;

        Listener(Settings settings, Bind bind, int freePortKey) {
            this.bind = bind;
            this.guard = new BrowserGuard(settings, bind);
            this.freePortKey = freePortKey;
        }
    }

    public Listeners(Settings settings, Binds binds, Access access) {
        this.access = access;
        open = new Listener(settings, binds.open(), -1);
        control = new Listener(settings, binds.control(), -2);

        blocking = new BlockingCalls(settings);
        bodies = new RequestBodies(settings);

        connections = new Connections(settings, port -> port == control.port);
        VertxOptions options = new VertxOptions()
                .setEventLoopPoolSize(loops)
                .setUseDaemonThread(true)
                // A paused process is no fault of a handler's, and none blocks.
                .setBlockedThreadCheckInterval(Duration.ofDays(1).toMillis())
                .setFileSystemOptions(new FileSystemOptions()
                        .setClassPathResolvingEnabled(false)
                        .setFileCachingEnabled(false));
        vertx = Vertx.builder()
                .with(options)
                .withTransport(AcceptingTransport.with(connections))
                .build();
        streams = new EventStreams(vertx, settings);
        tokens = new TokenReloader(access, streams);
    }

    public void bind() throws InterruptedException {
        tokens.start();
        try {
            Supplier<Deployable> perLoop = () -> this::listenOn;
            await(vertx.deployVerticle(perLoop, new DeploymentOptions().setInstances(loops)), BIND_TIMEOUT);
        } catch (ExecutionException | TimeoutException e) {
            throw e.getCause() instanceof HubStartException named
                    ? named
                    : new HubStartException("cannot listen: " + Text.describe(e), e);
        }
    }

    private Future<?> listenOn(Context context) {
        Executor loop = task -> {
            try {
                context.runOnContext(unused -> task.run());
            } catch (RejectedExecutionException stopped) {
                LOG.debug("The listeners have stopped", stopped);
            }
        };
        Dispatcher dispatcher = new Dispatcher(connections, bodies, access, loop, streams, blocking);
        return listen(open, dispatcher).compose(bound -> listen(control, dispatcher));
    }

    private Future<HttpServer> listen(Listener listener, Dispatcher dispatcher) {
        HttpServerOptions options = new HttpServerOptions()
                .setStrictThreadMode(true)
                .setHttp2ClearTextEnabled(false)
                .setHandle100ContinueAutomatically(true)
                .setPerFrameWebSocketCompressionSupported(false)
                .setPerMessageWebSocketCompressionSupported(false)
                .setTcpKeepAlive(true)
                .setAcceptBacklog(ACCEPT_BACKLOG);
        Bind bind = listener.bind;
        ServerTls.configure(options, bind);
        IdentityHashMap<HttpConnection, Connection> admitted = new IdentityHashMap<>();
        return vertx.createHttpServer(options)
                .connectionHandler(shown -> {
                    Connection connection = connections.claim(shown);
                    if (connection != null && ServerTls.isTrusted(shown, bind)) {
                        connection.countWaitingRequests();
                        admitted.put(shown, connection);
                        shown.closeHandler(unused -> admitted.remove(shown));
                    } else {
                        shown.close();
                    }
                })
                .exceptionHandler(failure -> LOG.debug("A connection failed", failure))
                .invalidRequestHandler(Dispatcher::refuseUnreadable)
                .requestHandler(request -> {
                    Connection connection = admitted.get(request.connection());
                    if (connection != null) {
                        dispatcher.take(connection, request, listener.guard, listener.router);
                    }
                })
                .listen(bind.port() == 0 ? listener.freePortKey : bind.port(), bind.address())
                .onSuccess(server -> {
                    servers.add(server);
                    listener.port = server.actualPort();
                })
                .recover(failure -> Future.failedFuture(bind.failed(failure)));
    }

    public InetSocketAddress publicAddress() {
        return address(open);
    }

    public InetSocketAddress controlAddress() {
        return address(control);
    }

    private static InetSocketAddress address(Listener listener) {
        return new InetSocketAddress(Hosts.literal(listener.bind.address()).orElseThrow(), listener.port);
    }

    public EventStreams streams() {
        return streams;
    }

    public void serve(List<Route> publicRoutes, List<Route> controlRoutes) {
        control.router = new Router(controlRoutes, publicRoutes, "the public port, " + open.port);
        open.router = new Router(publicRoutes, controlRoutes, "the control port, " + control.port);
    }

    /** Stops accepting, gives requests one timeout to finish and connections another to close, then frees the ports. */
    public void close(Duration timeout) throws InterruptedException {
        tokens.stop();
        List<Future<Void>> closing = servers.stream()
                .map(server -> server.shutdown(timeout.multipliedBy(2)))
                .toList();
        Deadline connectionsClosed = Deadline.after(timeout.multipliedBy(2));
        blocking.drain(timeout);
        awaitQuietly(Future.join(closing), Deadline.shorter(timeout, connectionsClosed.remaining()));
        awaitQuietly(vertx.close(), Deadline.longer(timeout, Duration.ofSeconds(1)));
    }

    private static void awaitQuietly(Future<?> future, Duration timeout) throws InterruptedException {
        try {
            await(future, timeout);
        } catch (ExecutionException | TimeoutException e) {
            LOG.warn("The listeners did not close in time: {}", Text.describe(e));
        }
    }

    private static void await(Future<?> future, Duration timeout)
            throws InterruptedException, ExecutionException, TimeoutException {
        future.toCompletionStage().toCompletableFuture().get(timeout.toNanos(), NANOSECONDS);
    }
}
