/** Eureka's REST API, on the hub. */
@NullMarked
package dev.muster.frontends.eureka.internal;

import org.jspecify.annotations.NullMarked;
