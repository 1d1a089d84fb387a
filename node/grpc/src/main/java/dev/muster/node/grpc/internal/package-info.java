/** Frames over grpc-java. */
@NullMarked
package dev.muster.node.grpc.internal;

import org.jspecify.annotations.NullMarked;
