/** Runs a {@link dev.muster.hub.server.Hub}, and extends it with {@link dev.muster.hub.server.Extension}s. */
@NullMarked
package dev.muster.hub.server;

import org.jspecify.annotations.NullMarked;
