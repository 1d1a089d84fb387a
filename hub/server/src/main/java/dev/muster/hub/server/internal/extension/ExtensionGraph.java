package dev.muster.hub.server.internal.extension;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.Bundle;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.internal.config.UnknownKeys;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Checks the bundles and extensions that a program added, and puts the extensions in start order. Does no I/O. */
public final class ExtensionGraph {
    private ExtensionGraph() {}

    public static List<Extension<?, ?>> startOrder(
            List<Bundle> bundles, List<Extension<?, ?>> direct, Map<String, String> sections) {
        List<Bundle> ordered = order("bundle", bundles, Bundle::name, Bundle::requires, Set.of());
        List<String> bundleNames = ordered.stream().map(Bundle::name).toList();
        for (String section : sections.keySet()) {
            if (!bundleNames.contains(section)) {
                throw UnknownKeys.unknown("bundles.", section, bundleNames);
            }
        }
        List<Extension<?, ?>> added = new ArrayList<>();
        ordered.forEach(bundle -> install(bundle, sections.get(bundle.name()), added));
        added.addAll(direct);

        Set<String> builtIn = Set.of(Wire.SERVICES_EXTENSION);
        List<Extension<?, ?>> extensions = order("extension", added, Extension::name, Extension::requires, builtIn);
        Set<String> known = new HashSet<>(builtIn);
        extensions.forEach(extension -> known.add(extension.name()));
        extensions.forEach(each -> checkPresent("extension", each.name(), each.registrationRequires(), known));
        return extensions;
    }

    private static void install(Bundle bundle, @Nullable String section, List<Extension<?, ?>> extensions) {
        String key = "bundles." + bundle.name();
        AtomicBoolean read = new AtomicBoolean();
        bundle.install(new Bundle.Installer() {
            @Override
            public <T> Optional<T> config(Class<T> type) {
                read.set(true);
                return section == null ? Optional.empty() : PayloadJson.readConfig(key, section, type);
            }

            @Override
            public void add(Extension<?, ?> extension) {
                extensions.add(requireNonNull(extension));
            }
        });
        if (!read.get() && section != null && !List.of("null", "{}").contains(section)) {
            throw new MalformedException("the config has " + Text.quote(key) + ", but that bundle takes no settings");
        }
    }

    /** Repeatedly places the earliest item whose requirements are placed. */
    private static <T> List<T> order(
            String kind,
            List<T> items,
            Function<T, String> name,
            Function<T, List<String>> requires,
            Set<String> builtIn) {
        Set<String> known = new HashSet<>(builtIn);
        for (T item : items) {
            String itemName = Wire.checkExtensionName(kind, name.apply(item));
            if (!known.add(itemName)) {
                throw new MalformedException("the " + kind + " name " + Text.quote(itemName)
                        + (builtIn.contains(itemName) ? " is the hub's own" : " is used twice"));
            }
        }
        items.forEach(item -> checkPresent(kind, name.apply(item), requires.apply(item), known));

        List<T> waiting = new ArrayList<>(items);
        List<T> ordered = new ArrayList<>();
        Set<String> placed = new HashSet<>(builtIn);
        while (!waiting.isEmpty()) {
            T next = waiting.stream()
                    .filter(item -> placed.containsAll(requires.apply(item)))
                    .findFirst()
                    .orElseThrow(() -> new MalformedException("there is a cycle of requirements among the " + kind
                            + "s " + waiting.stream().map(name).toList()));
            waiting.remove(next);
            ordered.add(next);
            placed.add(name.apply(next));
        }
        return ordered;
    }

    private static void checkPresent(String kind, String name, List<String> required, Set<String> known) {
        for (String other : required) {
            if (!known.contains(other)) {
                throw new MalformedException("the " + kind + " " + Text.quote(name) + " requires " + Text.quote(other)
                        + ", which was not added");
            }
        }
    }
}
