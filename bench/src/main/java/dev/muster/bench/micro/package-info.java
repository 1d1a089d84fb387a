/** Benchmarks within one process, by JMH. Not API. */
@NullMarked
package dev.muster.bench.micro;

import org.jspecify.annotations.NullMarked;
