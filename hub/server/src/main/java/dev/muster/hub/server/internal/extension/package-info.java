/** Ordering extensions and calling their hooks. */
@NullMarked
package dev.muster.hub.server.internal.extension;

import org.jspecify.annotations.NullMarked;
