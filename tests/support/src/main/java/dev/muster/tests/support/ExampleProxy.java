package dev.muster.tests.support;

import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.Programs;
import dev.muster.tests.servers.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** One of the proxies in {@code examples/}, in a folder of its own and on a free port, for {@code muster watch} to run. */
public final class ExampleProxy implements AutoCloseable {
    private final Scratch folder = new Scratch();
    private final int port = Ports.free();
    private final String program;
    private final String config;
    private final Path example;

    public ExampleProxy(String program, String config) throws IOException {
        Programs.find(program, program);
        this.program = program;
        this.config = config;
        this.example = Path.of(System.getProperty("muster.root"), "examples", program);
        folder.write(
                "template",
                Files.readString(example.resolve(config + ".mustache")).replace(":8080", ":" + port));
    }

    public int port() {
        return port;
    }

    public Object[] watchArguments(String service) {
        return new Object[] {
            "watch",
            service,
            "--template",
            folder.path("template"),
            "--output",
            folder.path(config),
            "--exec",
            "'" + example.resolve("reload") + "' '" + folder.path("") + "'"
        };
    }

    /** The proxy is a daemon, so it outlives the watch that started it. Close that first. */
    @Override
    public void close() throws IOException {
        Path pid = folder.path(program + ".pid");
        if (Files.exists(pid)) {
            ProcessHandle.of(Long.parseLong(Files.readString(pid).strip())).ifPresent(daemon -> {
                List<ProcessHandle> workers = daemon.descendants().toList();
                daemon.destroyForcibly();
                workers.forEach(ProcessHandle::destroyForcibly);
            });
        }
        folder.close();
    }
}
