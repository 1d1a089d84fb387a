package dev.muster.cli;

import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.node.internal.Peers;
import io.netty.util.NetUtil;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What {@code serve} prints once its hub is ready. */
final class HubBanner {
    private HubBanner() {}

    static List<String> lines(Hub hub, HubConfig config) {
        boolean everywhere = hub.publicAddress().getAddress().isAnyLocalAddress()
                && hub.controlAddress().getAddress().isAnyLocalAddress();
        List<String> lines = new ArrayList<>(List.of(
                "Muster hub is ready" + (everywhere ? " on every interface" : ""),
                "  registry  " + hub.uri(),
                "  public    " + hub.publicUrl(),
                "  control   " + hub.controlUrl(),
                "  dashboard " + hub.controlUrl() + Wire.UI));
        hub.frontendAddresses()
                .forEach((protocol, address) ->
                        lines.add("  %-9s %s".formatted(protocol, NetUtil.toSocketAddressString(address))));
        hub.node()
                .ifPresent(
                        node -> lines.add("  node      " + Peers.endpoint(node).address()));
        lines.add(
                hub.controlUrl().getScheme().equals("https")
                        ? "Register an endpoint for 10 s, adding --cacert, --cert and --key as your certificates need:"
                        : "Register an endpoint for 10 s:");
        lines.add("  " + curl(hub.controlUrl() + "/v1/services/greeter/endpoints", config.tokenFile()));
        return lines;
    }

    private static String curl(String url, Optional<Path> tokenFile) {
        String token = tokenFile
                .map(file -> " -H \"Authorization: Bearer $(tr -cd '!-~\\n' < '"
                        + file.toAbsolutePath().toString().replace("'", "'\\''") + "' | grep -m1 .)\"")
                .orElse("");
        return "curl -sS " + (url.contains("[") ? "-g '" + url + "'" : url) + token
                + " -H 'Content-Type: application/json' -d '{\"host\":\"127.0.0.1\",\"port\":12000}'";
    }
}
