/** Text for messages and logs, and text that people type. Not API. */
@NullMarked
package dev.muster.discovery.internal.text;

import org.jspecify.annotations.NullMarked;
