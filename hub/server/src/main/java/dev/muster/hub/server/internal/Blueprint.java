package dev.muster.hub.server.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.Hosts;
import dev.muster.hub.protocol.internal.Tokens;
import dev.muster.hub.server.Bundle;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.spi.HubStore;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** All that a hub is started from. */
public record Blueprint(
        Settings settings,
        List<Bundle> bundles,
        List<Extension<?, ?>> extensions,
        HubStore store,
        @Nullable String token,
        MonotonicClock clock) {
    /** The token that guards the control listener, which may go without one only on loopback or when told to. */
    @Nullable
    String effectiveToken() {
        if (token != null) {
            return token;
        }
        if (settings.tokenFile().isPresent()) {
            return Tokens.read(settings.tokenFile().get());
        }
        String bind = settings.text(Setting.BIND_ADDR);
        if (!Hosts.isLoopback(bind) && !settings.flag(Setting.INSECURE)) {
            throw new MalformedException(
                    "binding " + bind + " would let anyone who can reach it register: give a token with"
                            + " --token-file (token_file), or accept that with --insecure (insecure)");
        }
        return null;
    }

    @Override
    public String toString() {
        return "Blueprint";
    }
}
