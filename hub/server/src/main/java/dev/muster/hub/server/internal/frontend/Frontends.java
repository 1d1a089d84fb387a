package dev.muster.hub.server.internal.frontend;

import dev.muster.discovery.MalformedException;
import dev.muster.hub.server.internal.config.ListenerConfig;
import dev.muster.hub.server.internal.http.Route;
import java.io.File;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The frontends that have a port. With none, none of their classes is loaded. */
public final class Frontends {
    private final Map<String, Frontend> running = new ConcurrentSkipListMap<>();
    private volatile @Nullable FrontendHub hub;

    /** The launcher keeps the frontends' jars in a folder of their own, since even to open them costs time and memory. */
    private static final class Modules {
        static final ClassLoader LOADER = Optional.ofNullable(System.getProperty("muster.frontends"))
                .map(folder -> new File(folder).listFiles())
                .<ClassLoader>map(jars -> new URLClassLoader(
                        Stream.of(jars).map(Modules::urlOf).toArray(URL[]::new), Frontends.class.getClassLoader()))
                .orElse(Frontends.class.getClassLoader());

        private static URL urlOf(File jar) {
            try {
                return jar.toURI().toURL();
            } catch (MalformedURLException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** Throws {@link MalformedException} if a frontend's module is missing. */
    public static Frontend.Provider provider(String protocol) {
        return ServiceLoader.load(Frontend.Provider.class, Modules.LOADER).stream()
                .map(ServiceLoader.Provider::get)
                .filter(provider -> provider.protocol().equals(protocol))
                .findAny()
                .orElseThrow(() -> new MalformedException(
                        protocol + "_port needs muster-frontends-" + protocol + " on the class path"));
    }

    /** Returns their routes. If it throws, {@link #stop} ends those that had started. */
    public List<Route> start(Map<String, ListenerConfig> listeners, Supplier<FrontendHub> parts)
            throws InterruptedException {
        if (!listeners.isEmpty()) {
            FrontendHub shared = parts.get();
            hub = shared;
            for (Map.Entry<String, ListenerConfig> listener : listeners.entrySet()) {
                running.put(listener.getKey(), provider(listener.getKey()).start(shared, listener.getValue()));
            }
        }
        return running.values().stream()
                .flatMap(frontend -> frontend.routes().stream())
                .toList();
    }

    /** The catalog is whole from now on. */
    public void serve() {
        Optional.ofNullable(hub).ifPresent(shared -> shared.reads().open());
    }

    public Map<String, InetSocketAddress> addresses() {
        Map<String, InetSocketAddress> addresses = new TreeMap<>();
        running.forEach((protocol, frontend) -> addresses.put(protocol, frontend.address()));
        return Collections.unmodifiableMap(addresses);
    }

    public void tick(boolean leads) {
        FrontendHub shared = hub;
        if (shared != null) {
            shared.pollers().tick();
            shared.maintenance().tick(leads);
            running.values().forEach(frontend -> frontend.tick(leads));
        }
    }

    public void stop() throws InterruptedException {
        Optional.ofNullable(hub).ifPresent(shared -> shared.reads().close());
        for (Frontend frontend : running.values()) {
            frontend.stop();
        }
    }
}
