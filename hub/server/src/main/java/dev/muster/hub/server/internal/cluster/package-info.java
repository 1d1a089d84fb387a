/** What a hub needs of a store that keeps a log on disk, alone or with other hubs. Not API. */
@NullMarked
package dev.muster.hub.server.internal.cluster;

import org.jspecify.annotations.NullMarked;
