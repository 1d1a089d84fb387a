/** Not API: anything here may change. */
@NullMarked
package dev.muster.integrations.spring.internal;

import org.jspecify.annotations.NullMarked;
