/** The typed codecs. */
@NullMarked
package dev.muster.node.runtime.internal.codec;

import org.jspecify.annotations.NullMarked;
