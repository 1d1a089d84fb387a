/** What a frontend is given: the catalog, the commands, and what all foreign protocols need of them. It names no protocol. */
@NullMarked
package dev.muster.hub.server.internal.frontend;

import org.jspecify.annotations.NullMarked;
