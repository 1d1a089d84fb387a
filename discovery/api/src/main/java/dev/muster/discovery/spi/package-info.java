/** What a backend implements so that {@link dev.muster.discovery.Registry#open} finds it. */
@NullMarked
package dev.muster.discovery.spi;

import org.jspecify.annotations.NullMarked;
