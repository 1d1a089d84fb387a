/** What the stores that ship with Muster share. */
@NullMarked
package dev.muster.hub.server.internal.store;

import org.jspecify.annotations.NullMarked;
