/** The resolver and the load-balancing policy. Not API. */
@NullMarked
package dev.muster.integrations.grpc.internal;

import org.jspecify.annotations.NullMarked;
