/** A rolling restart and the crash of a hub under load, in real processes on loopback. */
@NullMarked
package dev.muster.cli.demo;

import org.jspecify.annotations.NullMarked;
