/** Runs the command of {@code muster register}, and stops it only after its endpoint is withdrawn. */
@NullMarked
package dev.muster.cli.wrapper;

import org.jspecify.annotations.NullMarked;
