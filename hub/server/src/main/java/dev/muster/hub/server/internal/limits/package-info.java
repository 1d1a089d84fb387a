/** The limits that clients share, and each client's part of them. */
@NullMarked
package dev.muster.hub.server.internal.limits;

import org.jspecify.annotations.NullMarked;
