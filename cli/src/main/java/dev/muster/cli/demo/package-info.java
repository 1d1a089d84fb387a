/** A rolling restart under load, in real processes on loopback. */
@NullMarked
package dev.muster.cli.demo;

import org.jspecify.annotations.NullMarked;
