/** JSON without data binding. Not API. */
@NullMarked
package dev.muster.discovery.internal.json;

import org.jspecify.annotations.NullMarked;
