/** What is listed in each service, and who subscribes to it. Nothing here knows a protocol. */
@NullMarked
package dev.muster.hub.server.internal.catalog;

import org.jspecify.annotations.NullMarked;
