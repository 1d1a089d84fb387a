package dev.muster.hub.server.internal.registration;

import dev.muster.hub.server.Authorization;
import dev.muster.node.InstanceId;
import java.util.UUID;

/** What a registration's credential proves: whose registration it is, and which. */
record Grant(InstanceId owner, long incarnation, UUID epoch) implements Authorization {}
