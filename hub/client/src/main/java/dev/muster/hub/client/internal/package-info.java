/** The client's workings. Not API. */
@NullMarked
package dev.muster.hub.client.internal;

import org.jspecify.annotations.NullMarked;
