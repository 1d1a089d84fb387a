/** The hub's HTTP API. */
@NullMarked
package dev.muster.hub.server.internal.routes;

import org.jspecify.annotations.NullMarked;
