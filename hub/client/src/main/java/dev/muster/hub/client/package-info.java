/** Talks to a hub. A program that needs only the discovery contract opens {@code hub://} as a registry instead. */
@NullMarked
package dev.muster.hub.client;

import org.jspecify.annotations.NullMarked;
