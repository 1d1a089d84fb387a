package dev.muster.hub.server.internal.config;

import dev.muster.discovery.MalformedException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import tools.jackson.core.JacksonException;

/**
 * Describes a syntax error in a config by its line and in our own words. The parsers' messages quote the text around the error,
 * which may be a password, so neither they nor their exceptions are passed on.
 */
final class SyntaxErrors {
    private static final Pattern REPEATED_KEY = Pattern.compile("Duplicate Object property (\"[\\w.-]{1,64}\")");
    private static final List<Hint> HINTS = List.of(
            new Hint("\\(TAB\\)", "a line is indented with a TAB: use spaces"),
            new Hint("^Duplicate", "a key is repeated"),
            new Hint("end-of-input|end of stream|<stream end>", "a quote, a bracket or a brace is not closed"),
            new Hint("escape", "in double quotes, write each backslash twice"),
            new Hint("alias|anchor|tag|cannot start any token", "put quotes around a value that begins with a symbol"),
            new Hint(
                    "mapping values|simple key|block",
                    "check the indentation, and that a space follows each key's colon"),
            new Hint("special characters|CTRL-CHAR", "it has a control character, or a line end within quotes"),
            new Hint("nesting depth", "it is nested too deeply"),
            new Hint("^Unrecognized token", "put double quotes around text"));

    /** What to say if a parser's complaint has a match for {@code pattern}. */
    private record Hint(String pattern, String advice) {}

    private SyntaxErrors() {}

    static MalformedException explain(String format, JacksonException failure) {
        String complaint = String.valueOf(failure.getOriginalMessage());
        int line = failure.getLocation() == null ? 0 : failure.getLocation().getLineNr();
        if (failure.getCause() instanceof MarkedYamlEngineException yaml) {
            complaint = yaml.getContext() + " " + yaml.getProblem();
            Optional<Integer> marked = complaint.matches(".*(simple key|end of stream).*")
                    ? yaml.getContextMark().map(start -> start.getLine() + 1)
                    : yaml.getProblemMark().map(place -> place.getLine() + 1);
            line = marked.orElse(line);
        }
        return new MalformedException("the config is not valid " + format + (line > 0 ? " (line " + line + ")" : "")
                + ": " + advice(complaint));
    }

    private static String advice(String complaint) {
        Matcher repeated = REPEATED_KEY.matcher(complaint);
        if (repeated.lookingAt()) {
            return "the key " + repeated.group(1) + " is repeated";
        }
        return HINTS.stream()
                .filter(hint ->
                        Pattern.compile(hint.pattern()).matcher(complaint).find())
                .map(Hint::advice)
                .findFirst()
                .orElse("check its quotes, commas and brackets");
    }
}
