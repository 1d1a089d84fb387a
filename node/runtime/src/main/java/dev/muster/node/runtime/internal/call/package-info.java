/** The application's calls, from their encoding to their result. */
@NullMarked
package dev.muster.node.runtime.internal.call;

import org.jspecify.annotations.NullMarked;
