/** Micrometer's meters and observations for Muster. */
@NullMarked
package dev.muster.integrations.micrometer;

import org.jspecify.annotations.NullMarked;
