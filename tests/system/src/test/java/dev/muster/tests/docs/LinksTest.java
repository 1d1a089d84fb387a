package dev.muster.tests.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.support.Docs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The links between the project's pages, and from them to its files. */
class LinksTest {
    private static final Pattern FENCED_BLOCK = Pattern.compile("(?ms)^ *```.*?^ *```");
    private static final Pattern RELATIVE_LINK = Pattern.compile("]\\((?!https?:)([^)#]*)(?:#([^)]*))?\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");

    /** The anchor is empty in a link to a whole file. */
    private record Link(Path file, String anchor) {
        boolean resolves() throws IOException {
            return Files.exists(file) && (anchor.isEmpty() || anchorsOf(file).contains(anchor));
        }
    }

    @Test
    void everyRelativeLinkLeadsToAFileAndAHeadingThatExist() throws IOException {
        List<String> broken = new ArrayList<>();
        for (Path page : Pages.all()) {
            for (Link link : linksOf(page)) {
                if (!link.resolves()) {
                    broken.add(page + " links to " + link);
                }
            }
        }
        assertThat(broken).isEmpty();
    }

    @Test
    void theReadingOrderListsEveryPageOfTheManual() throws IOException {
        Path index = Docs.ROOT.resolve("docs/README.md").normalize();
        List<Path> others = Pages.all().stream()
                .filter(page -> page.startsWith(index.getParent()) && !page.equals(index))
                .toList();
        assertThat(linksOf(index)).extracting(Link::file).containsAll(others);
    }

    private static List<Link> linksOf(Path page) throws IOException {
        return RELATIVE_LINK
                .matcher(proseOf(page))
                .results()
                .map(link -> new Link(
                        link.group(1).isEmpty()
                                ? page
                                : page.resolveSibling(link.group(1)).normalize(),
                        link.group(2) == null ? "" : link.group(2)))
                .toList();
    }

    /** GitHub makes a heading's anchor by lowering its case, dropping its punctuation and turning spaces into dashes. */
    private static List<String> anchorsOf(Path page) throws IOException {
        return HEADING.matcher(proseOf(page))
                .results()
                .map(heading -> heading.group(1)
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }

    private static String proseOf(Path page) throws IOException {
        return FENCED_BLOCK.matcher(Files.readString(page)).replaceAll("");
    }
}
