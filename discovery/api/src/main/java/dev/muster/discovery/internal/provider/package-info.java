/** Finding a URI's provider, and reading its options. Not API. */
@NullMarked
package dev.muster.discovery.internal.provider;

import org.jspecify.annotations.NullMarked;
