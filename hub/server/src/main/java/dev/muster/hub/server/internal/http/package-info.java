/** The HTTP server: listeners, connections and routing. It knows none of the hub's routes. */
@NullMarked
package dev.muster.hub.server.internal.http;

import org.jspecify.annotations.NullMarked;
