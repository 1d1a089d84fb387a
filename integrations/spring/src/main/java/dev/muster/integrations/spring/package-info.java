/** The Spring Boot starter. Its interface is the {@code muster.*} properties and Spring Cloud's own types. */
@NullMarked
package dev.muster.integrations.spring;

import org.jspecify.annotations.NullMarked;
