/** A Eureka server for the benchmarks. Not API. */
@NullMarked
package dev.muster.bench.eureka;

import org.jspecify.annotations.NullMarked;
