/** What every registry shares: the input rules, and telling watchers. Not API. */
@NullMarked
package dev.muster.discovery.internal.registry;

import org.jspecify.annotations.NullMarked;
