/** The checks by which {@code muster register} learns whether a server is ready, and why it is not. */
@NullMarked
package dev.muster.cli.health;

import org.jspecify.annotations.NullMarked;
