package dev.muster.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.cli.wrapper.NativeStrings;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The command line, as its exact bytes and as text. */
final class Arguments {
    private static final Path EXACT = Path.of("/proc/self/cmdline");

    /** Finds what leads up to a secret, and then all the rest: a password, a token before a host, or a query. */
    private static final List<Pattern> SECRETS = Stream.of(
                    "(?:^|=|://)([^:/?#=]*:)(?!//)(.*@.*)", ":/(/)([^:]*@.*)", "://[^?]*([^?]\\?)(.+)")
            .map(regex -> Pattern.compile(regex, Pattern.DOTALL))
            .toList();

    /** A message that repeats less than this of a secret does so by chance, unless it has cut the secret short. */
    private static final int LEAST_REPEATED = 4;

    private final List<byte[]> bytes;
    private final Charset charset;

    /** The JVM has decoded {@code args} by the locale, which loses every byte that is no character there. */
    Arguments(String[] args) {
        Charset locale = Charset.forName(System.getProperty("sun.jnu.encoding"), UTF_8);
        charset = locale.equals(US_ASCII) ? UTF_8 : locale;
        List<byte[]> all = Files.isReadable(EXACT) ? NativeStrings.read(EXACT) : List.of();
        List<byte[]> last = all.subList(Math.max(0, all.size() - args.length), all.size());
        boolean same =
                last.stream().map(word -> new String(word, locale)).toList().equals(List.of(args));
        bytes = same
                ? last
                : Stream.of(args).map(word -> word.getBytes(charset)).toList();
    }

    List<String> text() {
        return bytes.stream().map(word -> new String(word, charset)).toList();
    }

    /** What follows the first {@code --}. */
    List<byte[]> afterOptions() {
        int end = text().indexOf("--");
        return end < 0 ? List.of() : bytes.subList(end + 1, bytes.size());
    }

    /** Refuses an argument that would be changed by reading it as text. The last {@code exempt} are not read so. */
    void checkText(int exempt) {
        for (int i = 0; i < bytes.size() - exempt; i++) {
            if (!Arrays.equals(new String(bytes.get(i), charset).getBytes(charset), bytes.get(i))) {
                throw new MalformedException("argument " + (i + 1) + " is not " + charset + " text");
            }
        }
    }

    /** Names an argument that fits nowhere. That may be the rest of a URL whose password has a space and no quotes. */
    static String unexpected(String argument) {
        return "unexpected " + Text.quote(argument.replaceFirst("^[^:]*@", "***@"));
    }

    /** Hides the secrets of any URL among the arguments, in a message that may quote one which was in the wrong place. */
    String withoutSecrets(String message) {
        String result = message;
        for (String argument : text()) {
            for (Pattern pattern : SECRETS) {
                Matcher found = pattern.matcher(Text.escape(argument));
                if (found.find()) {
                    result = hide(result, found.group(1), found.group(2));
                }
            }
        }
        return result;
    }

    private static String hide(String message, String lead, String secret) {
        StringBuilder result = new StringBuilder(message);
        for (int at = result.indexOf(lead); at >= 0; at = result.indexOf(lead, at + 1)) {
            int start = at + lead.length();
            int end = start;
            for (int next = 0; next < secret.length() && end < result.length(); next++) {
                if (result.charAt(end) == secret.charAt(next)) {
                    end++;
                } else if (!secret.startsWith("//", next - 1)) {
                    // A file's path has only one of two slashes in a row.
                    break;
                }
            }
            if (end - start >= Math.min(LEAST_REPEATED, secret.length())
                    || (end > start && result.indexOf("...", end) == end)) {
                result.replace(start, end, "***");
            }
        }
        return result.toString();
    }
}
