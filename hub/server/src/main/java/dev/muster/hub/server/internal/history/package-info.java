/** The record of what was registered and removed: recent changes, counts and log lines. */
@NullMarked
package dev.muster.hub.server.internal.history;

import org.jspecify.annotations.NullMarked;
