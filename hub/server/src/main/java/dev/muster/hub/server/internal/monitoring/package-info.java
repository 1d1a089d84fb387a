/** The routes for operators' tools: the meters, the dashboard and the API's description. */
@NullMarked
package dev.muster.hub.server.internal.monitoring;

import org.jspecify.annotations.NullMarked;
