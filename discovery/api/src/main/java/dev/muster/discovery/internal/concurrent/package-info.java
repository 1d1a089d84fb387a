/** Deadlines, retry delays, locks and background tasks. Not API. */
@NullMarked
package dev.muster.discovery.internal.concurrent;

import org.jspecify.annotations.NullMarked;
