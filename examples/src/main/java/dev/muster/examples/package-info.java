/** Short programs. Each is one file, which {@code bin/example NAME} runs. */
@NullMarked
package dev.muster.examples;

import org.jspecify.annotations.NullMarked;
