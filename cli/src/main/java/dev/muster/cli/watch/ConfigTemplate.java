package dev.muster.cli.watch;

import static java.util.Objects.requireNonNullElse;

import com.samskivert.mustache.BasicCollector;
import com.samskivert.mustache.Mustache;
import com.samskivert.mustache.MustacheException;
import com.samskivert.mustache.Template;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Update;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.text.Text;
import dev.muster.discovery.internal.text.TextFiles;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A Mustache template over services' lists. */
public final class ConfigTemplate {
    private static final int MAX_BYTES = 4 << 20;

    private final Path file;
    private final Template template;

    private ConfigTemplate(Path file, Template template) {
        this.file = file;
        this.template = template;
    }

    /**
     * Reads the file, and tries it on samples, so that a misspelt name is found now and not when an endpoint first comes.
     *
     * @throws MalformedException if it cannot be read or used for these services
     */
    public static ConfigTemplate read(Path file, List<String> services) {
        String text = TextFiles.read(file, MAX_BYTES, TextFiles::decode).replaceAll("\\r\\n?", "\n");
        ConfigTemplate read = new ConfigTemplate(
                file,
                explained(
                        file,
                        () -> Mustache.compiler()
                                .escapeHTML(false)
                                .emptyStringIsFalse(true)
                                .strictSections(true)
                                .withCollector(new ModelCollector())
                                .compile(text)));
        Endpoint plain = Endpoint.of("127.0.0.1", 1);
        for (List<Endpoint> sample :
                List.of(List.<Endpoint>of(), List.of(plain, plain.withId("b").withMetadata("secure", "true")))) {
            read.render(services.stream()
                    .map(service -> new ServiceList(service, Update.of("", 0, sample), View.Status.CURRENT))
                    .toList());
        }
        return read;
    }

    public String render(List<ServiceList> lists) {
        return explained(file, () -> template.execute(TemplateModel.of(lists)));
    }

    private static <T> T explained(Path file, Supplier<T> work) {
        try {
            return work.get();
        } catch (MustacheException | UnsupportedOperationException e) {
            throw new MalformedException(
                    "the template " + Text.escape(file.toString()) + " is wrong: "
                            + Text.describe(e).replace("No method or field with name", "there is no"),
                    e);
        }
    }

    /** Finds names in the model alone. The library's default would also call any method that a template names. */
    private static final class ModelCollector extends BasicCollector {
        @Override
        public Mustache.@Nullable VariableFetcher createFetcher(Object context, String name) {
            if (context instanceof TemplateModel.Metadata) {
                return (metadata, key) -> ((TemplateModel.Metadata) metadata).get(key);
            }
            return context instanceof Map
                    ? (map, key) -> requireNonNullElse(((Map<?, ?>) map).get(key), Template.NO_FETCHER_FOUND)
                    : null;
        }

        @Override
        public <K, V> Map<K, V> createFetcherCache() {
            return new HashMap<>();
        }
    }
}
