/**
 * Service discovery. Open a {@link dev.muster.discovery.Registry}, stay listed with a {@link dev.muster.discovery.Hold}
 * and find others with a {@link dev.muster.discovery.View}.
 */
@NullMarked
package dev.muster.discovery;

import org.jspecify.annotations.NullMarked;
