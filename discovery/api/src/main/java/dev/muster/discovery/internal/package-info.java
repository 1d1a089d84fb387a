/** Shared by Muster's own modules. Not API: anything here may change. */
@NullMarked
package dev.muster.discovery.internal;

import org.jspecify.annotations.NullMarked;
