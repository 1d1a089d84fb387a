/** What every part of a node may use: its threads, and helpers for futures. Not API. */
@NullMarked
package dev.muster.node.runtime.internal;

import org.jspecify.annotations.NullMarked;
