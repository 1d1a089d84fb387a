/** What operators see: the journal, the meters, the dashboard and the API's description. */
@NullMarked
package dev.muster.hub.server.internal.observe;

import org.jspecify.annotations.NullMarked;
