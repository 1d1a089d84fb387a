/** The {@code muster} command. Its flags and output are stable; these classes are not API. */
@NullMarked
package dev.muster.cli;

import org.jspecify.annotations.NullMarked;
