/** A gRPC provider and its caller, which {@code examples/grpc/run} starts. */
@NullMarked
package dev.muster.examples.grpc;

import org.jspecify.annotations.NullMarked;
