/** The hub's own messaging node, and the probes that it sends. */
@NullMarked
package dev.muster.hub.server.internal.node;

import org.jspecify.annotations.NullMarked;
