/** The gRPC transports. */
@NullMarked
package dev.muster.node.grpc;

import org.jspecify.annotations.NullMarked;
