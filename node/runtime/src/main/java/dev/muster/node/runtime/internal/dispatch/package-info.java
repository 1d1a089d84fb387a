/** Requests that arrive: their admission, their handlers and their replies. */
@NullMarked
package dev.muster.node.runtime.internal.dispatch;

import org.jspecify.annotations.NullMarked;
