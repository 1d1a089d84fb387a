/** The hub as an xDS server, for gRPC and Envoy. */
@NullMarked
package dev.muster.frontends.xds.internal;

import org.jspecify.annotations.NullMarked;
