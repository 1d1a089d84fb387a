/** Services, their watchers, and withdrawal. */
@NullMarked
package dev.muster.hub.server.internal.directory;

import org.jspecify.annotations.NullMarked;
