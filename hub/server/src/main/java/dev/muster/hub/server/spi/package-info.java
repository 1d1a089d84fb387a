/** Where a hub keeps its registrations: the {@link dev.muster.hub.server.spi.HubStore} contract and the memory store. */
@NullMarked
package dev.muster.hub.server.spi;

import org.jspecify.annotations.NullMarked;
