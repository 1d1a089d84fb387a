package dev.muster.hub.server.internal.limits;

import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.config.Setting;

/** The value in force of a setting that limits something. */
public record Limit(Setting<Integer> setting, int value) {
    /** The error for going past it, which names its key. */
    public HubException refusal(ErrorCode code, String problem) {
        return new HubException(code, problem + ": the hub's " + setting.key() + " is " + value)
                .withReason(Wire.REASON_LIMIT);
    }
}
