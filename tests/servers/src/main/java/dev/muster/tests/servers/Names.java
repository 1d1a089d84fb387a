package dev.muster.tests.servers;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.net.spi.InetAddressResolver;
import java.net.spi.InetAddressResolverProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * Resolves the names under {@code .test} in this JVM, to loopback addresses that a test chooses and with no DNS. As in DNS,
 * capitals and a trailing dot make no difference. The tests' JVMs cache an answer for a second.
 */
public final class Names extends InetAddressResolverProvider {
    private static final Map<String, List<InetAddress>> ADDRESSES = new ConcurrentHashMap<>();
    private static final Map<String, CompletableFuture<?>> DELAYS = new ConcurrentHashMap<>();
    private static final AtomicInteger COUNT = new AtomicInteger();

    /** A new name that starts with {@code label}, and has these addresses in this order. */
    public static String create(String label, String... addresses) {
        String name = label + COUNT.incrementAndGet() + ".muster.test";
        set(name, addresses);
        return name;
    }

    /** Replaces a name's addresses. With none, it does not resolve. */
    public static void set(String name, String... addresses) {
        ADDRESSES.put(key(name), Stream.of(addresses).map(Names::loopback).toList());
    }

    /** Has each lookup of a name wait for this, whatever interrupts it. */
    public static void delay(String name, CompletableFuture<?> until) {
        DELAYS.put(key(name), until);
    }

    public static InetAddress loopback(String literal) {
        if (!literal.matches("127\\.[0-9.]+|::1")) {
            throw new IllegalArgumentException(literal + " is not on loopback");
        }
        try {
            return InetAddress.getAllByName(literal)[0];
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(e);
        }
    }

    private static String key(String name) {
        return name.toLowerCase(Locale.ROOT).replaceFirst("\\.$", "");
    }

    @Override
    public String name() {
        return "names under .test";
    }

    @Override
    public InetAddressResolver get(Configuration configuration) {
        InetAddressResolver builtIn = configuration.builtinResolver();
        return new InetAddressResolver() {
            @Override
            public Stream<InetAddress> lookupByName(String host, LookupPolicy policy) throws UnknownHostException {
                if (!key(host).endsWith(".test")) {
                    return builtIn.lookupByName(host, policy);
                }
                DELAYS.getOrDefault(key(host), CompletableFuture.completedFuture(true))
                        .join();
                List<InetAddress> named = new ArrayList<>();
                for (InetAddress address : ADDRESSES.getOrDefault(key(host), List.of())) {
                    named.add(InetAddress.getByAddress(host, address.getAddress()));
                }
                if (named.isEmpty()) {
                    throw new UnknownHostException(host + ": no such name");
                }
                return named.stream();
            }

            @Override
            public String lookupByAddress(byte[] address) throws UnknownHostException {
                return builtIn.lookupByAddress(address);
            }
        };
    }
}
