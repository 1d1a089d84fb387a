/** The Redis backend's parts. Not API. */
@NullMarked
package dev.muster.discovery.redis.internal;

import org.jspecify.annotations.NullMarked;
