package dev.muster.tests.torture;

import dev.muster.discovery.internal.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import picocli.CommandLine.TypeConversionException;

/** The seeds to run, written as numbers and ranges: {@code 7}, {@code 1-20} or {@code 3,8-10}. */
record Seeds(List<Long> values) {
    private static final Pattern PART = Pattern.compile("(-?[0-9]{1,18})(?:-([0-9]{1,18}))?");
    private static final int MAX_SEEDS = 1000;

    static Seeds parse(String text) {
        List<Long> values = new ArrayList<>();
        for (String part : text.split(",", -1)) {
            Matcher range = PART.matcher(part.strip());
            if (!range.matches()) {
                throw new TypeConversionException(Text.quote(part) + " is neither a number nor a range such as 1-20");
            }
            long first = Long.parseLong(range.group(1));
            long last = range.group(2) == null ? first : Long.parseLong(range.group(2));
            if (last < first) {
                throw new TypeConversionException("the range " + Text.quote(part) + " ends before it begins");
            }
            if (values.size() + last - first >= MAX_SEEDS) {
                throw new TypeConversionException("one command runs " + MAX_SEEDS + " seeds at most");
            }
            LongStream.rangeClosed(first, last).forEach(values::add);
        }
        return new Seeds(List.copyOf(values));
    }
}
