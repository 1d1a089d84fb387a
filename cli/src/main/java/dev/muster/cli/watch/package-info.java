/** {@code muster watch --exec}: keeps another program's config current, and holds withdrawals until that program has acted on it. */
@NullMarked
package dev.muster.cli.watch;

import org.jspecify.annotations.NullMarked;
