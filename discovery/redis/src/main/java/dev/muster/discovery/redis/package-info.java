/**
 * Discovery on Redis. With this module on the class path, {@code Registry.open} takes {@code redis://},
 * {@code redis+cluster://} and {@code redis+sentinel://}.
 */
@NullMarked
package dev.muster.discovery.redis;

import org.jspecify.annotations.NullMarked;
