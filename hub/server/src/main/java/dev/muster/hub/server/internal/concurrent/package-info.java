/** Timeouts and fair queueing. */
@NullMarked
package dev.muster.hub.server.internal.concurrent;

import org.jspecify.annotations.NullMarked;
