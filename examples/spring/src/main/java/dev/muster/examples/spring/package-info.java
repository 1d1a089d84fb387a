/** A Spring Boot provider, and a caller that reaches it by name. */
@NullMarked
package dev.muster.examples.spring;

import org.jspecify.annotations.NullMarked;
