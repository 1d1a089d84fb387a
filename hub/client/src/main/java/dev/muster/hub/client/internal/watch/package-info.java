/** Follows services, and answers the hub's withdrawal notices. Not API. */
@NullMarked
package dev.muster.hub.client.internal.watch;

import org.jspecify.annotations.NullMarked;
