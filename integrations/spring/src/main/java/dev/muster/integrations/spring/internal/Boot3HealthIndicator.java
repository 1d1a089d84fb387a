package dev.muster.integrations.spring.internal;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.util.ClassUtils;

/**
 * Makes the health indicator on Spring Boot 3. Its health classes are in a jar whose Boot 4 version the starter is compiled
 * against, and which no longer has them, so they can be reached only by name.
 */
final class Boot3HealthIndicator implements FactoryBean<Object> {
    static final String INDICATOR = "org.springframework.boot.actuate.health.HealthIndicator";

    private final Supplier<MusterHealth> health;
    private final Class<?> indicator = ClassUtils.resolveClassName(INDICATOR, null);

    Boot3HealthIndicator(Supplier<MusterHealth> health) {
        this.health = health;
    }

    @Override
    public Class<?> getObjectType() {
        return indicator;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A proxy's equals would come back here.
    public Object getObject() {
        return Proxy.newProxyInstance(
                indicator.getClassLoader(), new Class<?>[] {indicator}, (proxy, method, arguments) -> {
                    if (method.isDefault()) {
                        return InvocationHandler.invokeDefault(proxy, method, arguments);
                    }
                    return switch (method.getName()) {
                        case "health" -> build(method.getReturnType());
                        case "equals" -> proxy == arguments[0];
                        default -> method.invoke(this, arguments);
                    };
                });
    }

    private Object build(Class<?> healthClass) throws ReflectiveOperationException {
        MusterHealth now = health.get();
        Method status = healthClass.getMethod("status", String.class);
        Class<?> builderClass = status.getReturnType();
        Object builder = status.invoke(null, now.status());
        builderClass.getMethod("withDetails", Map.class).invoke(builder, now.details());
        return builderClass.getMethod("build").invoke(builder);
    }
}
