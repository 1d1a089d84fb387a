/** The hub's errors and self-descriptions, common to the server and its clients. */
@NullMarked
package dev.muster.hub.protocol;

import org.jspecify.annotations.NullMarked;
