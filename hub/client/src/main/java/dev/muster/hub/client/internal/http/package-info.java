/** Finds the hub among its addresses, and carries requests and event streams to it. Not API. */
@NullMarked
package dev.muster.hub.client.internal.http;

import org.jspecify.annotations.NullMarked;
