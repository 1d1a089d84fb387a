/** Shared by Muster's own modules. Not API: anything here may change. */
@NullMarked
package dev.muster.node.internal;

import org.jspecify.annotations.NullMarked;
