package dev.muster.hub.server.internal.access;

import java.util.List;

/** A pattern in which {@code *} stands for any text, and all else for itself. */
record Glob(String pattern) {
    static boolean anyMatches(List<String> patterns, String text) {
        return patterns.stream().anyMatch(pattern -> pattern.equals("*") || new Glob(pattern).matches(text));
    }

    boolean matches(String text) {
        String[] parts = pattern.split("\\*", -1);
        if (parts.length == 1) {
            return text.equals(pattern);
        }
        int from = text.startsWith(parts[0]) ? parts[0].length() : -1;
        for (int i = 1; i < parts.length - 1 && from >= 0; i++) {
            int found = text.indexOf(parts[i], from);
            from = found < 0 ? -1 : found + parts[i].length();
        }
        return from >= 0 && text.substring(from).endsWith(parts[parts.length - 1]);
    }
}
