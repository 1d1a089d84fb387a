/** The JDK's HTTP client, over every address of a server. Not API. */
@NullMarked
package dev.muster.discovery.internal.http;

import org.jspecify.annotations.NullMarked;
