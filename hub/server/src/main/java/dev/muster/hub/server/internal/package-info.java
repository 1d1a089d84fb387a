/** Starting, running and stopping a hub. Not API. */
@NullMarked
package dev.muster.hub.server.internal;

import org.jspecify.annotations.NullMarked;
