/** The hub's settings, and reading them. */
@NullMarked
package dev.muster.hub.server.internal.config;

import org.jspecify.annotations.NullMarked;
