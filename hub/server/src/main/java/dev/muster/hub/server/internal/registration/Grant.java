package dev.muster.hub.server.internal.registration;

import dev.muster.hub.server.Authorization;
import dev.muster.node.InstanceId;
import java.util.UUID;

/** A registration's authority, less its credential. */
record Grant(InstanceId owner, long incarnation, UUID epoch) implements Authorization {}
