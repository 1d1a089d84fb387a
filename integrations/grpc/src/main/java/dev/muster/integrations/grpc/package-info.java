/** Muster for grpc-java. Callers dial {@code muster:///service}; providers stay listed with a {@code GrpcHold}. */
@NullMarked
package dev.muster.integrations.grpc;

import org.jspecify.annotations.NullMarked;
