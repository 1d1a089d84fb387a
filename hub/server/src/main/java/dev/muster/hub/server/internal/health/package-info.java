/** Tries whether a server is ready, for the hub's checks and for those of {@code muster register}. */
@NullMarked
package dev.muster.hub.server.internal.health;

import org.jspecify.annotations.NullMarked;
