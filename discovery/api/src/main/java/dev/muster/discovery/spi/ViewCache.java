package dev.muster.discovery.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.AtomicFiles;
import dev.muster.discovery.internal.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A folder in which Views keep their last lists, so that a caller can start while its registry is away. Each service has a
 * file, which says whose list it holds. Processes may share the folder.
 */
public final class ViewCache {
    /** Every format ever released must stay readable. */
    private static final int FORMAT = 1;

    private static final int MAX_BYTES = 256 << 20;

    private final Path folder;
    private final String scope;
    private final List<String> servers;

    private ViewCache(Path folder, String scope, List<String> servers) {
        this.folder = folder;
        this.scope = scope;
        this.servers = servers;
    }

    /**
     * Does no I/O. A file is this registry's if it has the same scope and any of these servers, so it outlasts the change of
     * a cluster's member.
     *
     * @param scope the kind of registry, and whatever else decides which services it shows, such as a namespace; no secret
     */
    public static ViewCache in(Path folder, String scope, List<Endpoint> servers) {
        return new ViewCache(
                folder, scope, servers.stream().map(Endpoint::address).sorted().toList());
    }

    /** The hash keeps apart the scopes, and names that differ in case on a file system that ignores it. */
    public Path fileOf(String service) {
        UUID hash = UUID.nameUUIDFromBytes((scope + "\n" + Rules.checkService(service)).getBytes(UTF_8));
        return folder.resolve(service + "." + hash.toString().substring(0, 8) + ".json");
    }

    /**
     * Empty if there is no file.
     *
     * @throws RegistryException if the file is unreadable, damaged or another registry's
     */
    public Optional<Update> read(String service) {
        Path file = fileOf(service);
        if (!Files.exists(file)) {
            return Optional.empty();
        }
        try {
            if (!Files.isRegularFile(file) || Files.size(file) > MAX_BYTES) {
                throw new IOException("it is no regular file of up to 256 MiB");
            }
            return Optional.of(decode(service, Json.parse(Files.readAllBytes(file))));
        } catch (IOException | MalformedException e) {
            throw new RegistryException(
                    "ignoring the cache file " + Text.escape(file.toString()) + ": " + Text.describe(e), e);
        }
    }

    private Update decode(String service, JsonValue json) {
        if (json.get("format").intValue() != FORMAT) {
            throw json.get("format").mustBe(FORMAT + " for this release");
        }
        if (!json.get("service").string().equals(service)) {
            throw json.get("service").mustBe(Text.quote(service));
        }
        List<String> theirs = json.get("servers").list(JsonValue::string);
        String theirScope = json.get("scope").string();
        if (!theirScope.equals(scope) || Collections.disjoint(theirs, servers)) {
            throw new MalformedException(
                    "it is from another registry, " + Text.quote(theirScope + " at " + String.join(",", theirs)));
        }
        if (json.get("crc32c").longValue() != checksum(json.get("list").tree())) {
            throw new MalformedException("its checksum is wrong");
        }
        return DiscoveryJson.readUpdate(json.get("list"));
    }

    /**
     * Replaces the file in one step, and makes the folder if need be.
     *
     * @throws RegistryException if it cannot
     */
    public void write(String service, Update list) {
        Map<String, @Nullable Object> tree = Json.object("format", FORMAT, "service", service, "scope", scope);
        Object listed = DiscoveryJson.tree(list);
        tree.putAll(Json.object("servers", servers, "crc32c", checksum(listed), "list", listed));
        try {
            Files.createDirectories(folder);
            AtomicFiles.replace(fileOf(service), Json.bytes(tree));
        } catch (IOException e) {
            throw new RegistryException(
                    "cannot write the cache file " + Text.escape(fileOf(service).toString()) + ": " + Text.describe(e),
                    e);
        }
    }

    private static long checksum(@Nullable Object tree) {
        CRC32C crc = new CRC32C();
        crc.update(Json.bytes(tree));
        return crc.getValue();
    }
}
