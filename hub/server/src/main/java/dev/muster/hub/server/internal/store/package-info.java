/** What the stores that ship with Muster share, and the hub's side of any store. */
@NullMarked
package dev.muster.hub.server.internal.store;

import org.jspecify.annotations.NullMarked;
