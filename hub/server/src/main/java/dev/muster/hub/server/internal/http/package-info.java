/** The listeners and the routing of requests. */
@NullMarked
package dev.muster.hub.server.internal.http;

import org.jspecify.annotations.NullMarked;
