package dev.muster.tests.frontends;

import com.google.protobuf.Any;
import com.google.protobuf.Descriptors;
import com.google.protobuf.Message;
import io.envoyproxy.envoy.config.cluster.v3.Cluster;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.envoyproxy.envoy.config.listener.v3.Listener;
import io.envoyproxy.envoy.config.route.v3.RouteConfiguration;
import io.envoyproxy.envoy.extensions.filters.http.router.v3.Router;
import io.envoyproxy.envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager;
import io.envoyproxy.pgv.validate.Validate;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Checks a resource against the rules that Envoy's API declares on its fields. A rule that this cannot judge counts as broken. */
final class EnvoyRules {
    private static final List<Class<? extends Message>> TYPES = List.of(
            Cluster.class,
            ClusterLoadAssignment.class,
            Listener.class,
            RouteConfiguration.class,
            HttpConnectionManager.class,
            Router.class);

    private EnvoyRules() {}

    static List<String> brokenBy(Message message) throws IOException {
        if (message instanceof Any any) {
            return brokenBy(any.unpack(TYPES.stream().filter(any::is).findAny().orElseThrow()));
        }
        List<String> broken = new ArrayList<>();
        for (Descriptors.OneofDescriptor choice : message.getDescriptorForType().getOneofs()) {
            if (choice.getOptions().getExtension(Validate.required) && !message.hasOneof(choice)) {
                broken.add(choice.getFullName());
            }
        }
        for (Descriptors.FieldDescriptor field : message.getDescriptorForType().getFields()) {
            Validate.FieldRules rules = field.getOptions().getExtension(Validate.rules);
            boolean isAbsent = field.hasPresence() && !message.hasField(field);
            if (isAbsent
                    ? field.getContainingOneof() == null && isRequired(rules)
                    : !holds(rules, message.getField(field))) {
                broken.add(field.getFullName());
            }
            for (Object value : isAbsent
                    ? List.of()
                    : field.isRepeated() ? (List<?>) message.getField(field) : List.of(message.getField(field))) {
                if (value instanceof Message inner) {
                    broken.addAll(brokenBy(inner));
                }
            }
        }
        return broken;
    }

    private static boolean isRequired(Validate.FieldRules rules) {
        return rules.getMessage().getRequired()
                || rules.getDuration().getRequired()
                || rules.getAny().getRequired();
    }

    private static boolean holds(Validate.FieldRules rules, Object given) {
        Object value = given instanceof com.google.protobuf.UInt32Value wrapped ? (Object) wrapped.getValue() : given;
        return rules.getAllFields().entrySet().stream()
                .filter(kind -> !kind.getKey().getName().equals("message"))
                .flatMap(kind -> ((Message) kind.getValue()).getAllFields().entrySet().stream())
                .allMatch(rule -> (rules.getString().getIgnoreEmpty() && value.equals(""))
                        || holds(rule.getKey().getName(), rule.getValue(), value));
    }

    private static boolean holds(String rule, Object bound, Object value) {
        return switch (rule) {
            case "min_len", "min_bytes", "min_items" -> size(value) >= ((Number) bound).longValue();
            case "max_len", "max_bytes", "max_items" -> size(value) <= ((Number) bound).longValue();
            case "gte" -> ((Number) value).longValue() >= ((Number) bound).longValue();
            case "lte" -> ((Number) value).longValue() <= ((Number) bound).longValue();
            case "defined_only" -> ((Descriptors.EnumValueDescriptor) value).getIndex() >= 0;
            case "items" -> ((List<?>) value).stream().allMatch(item -> holds((Validate.FieldRules) bound, item));
            case "well_known_regex" -> ((String) value).matches("[^\\x00\\r\\n]*");
            case "strict", "ignore_empty" -> true;
            default -> value instanceof List<?> list && list.isEmpty();
        };
    }

    private static int size(Object value) {
        return value instanceof List<?> list ? list.size() : ((String) value).length();
    }
}
