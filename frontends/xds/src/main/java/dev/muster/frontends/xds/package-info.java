/** With this module on the class path, a hub can serve xDS, for gRPC in any language and Envoy. */
@NullMarked
package dev.muster.frontends.xds;

import org.jspecify.annotations.NullMarked;
