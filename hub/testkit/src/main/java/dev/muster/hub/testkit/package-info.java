/** The conformance suite of {@link dev.muster.hub.server.spi.HubStore}, and a store that fails on request. */
@NullMarked
package dev.muster.hub.testkit;

import org.jspecify.annotations.NullMarked;
