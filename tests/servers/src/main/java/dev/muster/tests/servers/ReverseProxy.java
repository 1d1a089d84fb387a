package dev.muster.tests.servers;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A real reverse proxy, configured with no more than it needs, with one port of its own before each port on loopback. */
public final class ReverseProxy implements AutoCloseable {
    /** The program, and the way in which it is told of its upstream. */
    public enum Kind {
        NGINX,
        NGINX_UPSTREAM_BLOCK,
        HAPROXY_HTTP,
        HAPROXY_TCP
    }

    private final Scratch scratch = new Scratch();
    private final List<Integer> ports;
    private final Server server;

    /** @param last what follows the last port's section */
    private ReverseProxy(Kind kind, String settings, List<Integer> upstreams, String last) {
        ports = upstreams.stream().map(unused -> Ports.free()).toList();
        String sections = IntStream.range(0, ports.size())
                .mapToObj(i -> section(kind).formatted(ports.get(i), upstreams.get(i)))
                .collect(Collectors.joining("", "", last));
        List<String> command = switch (kind) {
            case NGINX, NGINX_UPSTREAM_BLOCK ->
                Programs.command(
                        Programs.find("nginx", "nginx"),
                        List.of("-e", "stderr", "-p", scratch.path("")),
                        List.of("-c", scratch.write("nginx.conf", nginxConfig(settings, sections))));
            case HAPROXY_HTTP, HAPROXY_TCP ->
                Programs.command(
                        Programs.find("haproxy", "haproxy"),
                        List.of("-db", "-f", scratch.write("haproxy.cfg", haproxyConfig(settings, sections))));
        };
        server = new Server(ports.getLast(), () -> command);
    }

    /** The settings are further lines for nginx's {@code http} block or HAProxy's {@code defaults}. */
    public static ReverseProxy start(Kind kind, String settings, List<Integer> upstreams) {
        return started(new ReverseProxy(kind, settings, upstreams, ""));
    }

    /** HAProxy with one port, whose connections go to the upstreams in turn. One that meets a dead upstream is closed. */
    public static ReverseProxy roundRobin(List<Integer> upstreams) {
        String others = upstreams.stream()
                .skip(1)
                .map(port -> "  server hub_%1$d 127.0.0.1:%1$d\n".formatted(port))
                .collect(Collectors.joining());
        return started(
                new ReverseProxy(Kind.HAPROXY_TCP, "balance roundrobin\nretries 0", upstreams.subList(0, 1), others));
    }

    private static ReverseProxy started(ReverseProxy proxy) {
        try {
            proxy.restart();
            return proxy;
        } catch (RuntimeException | Error e) {
            proxy.close();
            throw e;
        }
    }

    /** The files are the scratch folder's, so that it needs no root. */
    private static String nginxConfig(String settings, String servers) {
        return """
            daemon off;
            master_process off;
            pid nginx.pid;
            error_log stderr;
            events {}
            http {
              access_log off;
              gzip on;
              client_body_temp_path body;
              proxy_temp_path proxy;
              fastcgi_temp_path fastcgi;
              uwsgi_temp_path uwsgi;
              scgi_temp_path scgi;
              %s
              %s
            }
            """.formatted(settings, servers);
    }

    /** The timeouts are those of Debian's config. */
    private static String haproxyConfig(String settings, String listeners) {
        return """
            global
              maxconn 100
            defaults
              timeout connect 5s
              timeout client 50s
              timeout server 50s
              %s
            %s
            """.formatted(settings, listeners);
    }

    private static String section(Kind kind) {
        return switch (kind) {
            case NGINX -> "server { listen 127.0.0.1:%d; location / { proxy_pass http://127.0.0.1:%d; } }\n";
            case NGINX_UPSTREAM_BLOCK -> """
                    upstream muster_%1$d { server 127.0.0.1:%2$d; }
                    server { listen 127.0.0.1:%1$d; location / { proxy_pass http://muster_%1$d; } }
                    """;
            case HAPROXY_HTTP, HAPROXY_TCP -> """
                    listen muster_%1$d
                      bind 127.0.0.1:%1$d
                      server hub 127.0.0.1:%2$d check
                    """ + (kind == Kind.HAPROXY_HTTP ? "  mode http\n" : "");
        };
    }

    /** The port before the upstream with this index. */
    public int port(int index) {
        return ports.get(index);
    }

    /** Ends every connection, and refuses new ones. */
    public void stop() {
        server.kill();
    }

    public void restart() {
        server.kill();
        server.launch();
        server.await("an open port", server::accepts);
    }

    @Override
    public void close() {
        server.close();
        scratch.close();
    }
}
