package dev.muster.discovery;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.Json;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A service as it stands: every live endpoint, never a difference. Immutable. */
public final class Update {
    private final String generation;
    private final long revision;
    private final List<Endpoint> endpoints;
    private final Set<String> departed;

    private Update(String generation, long revision, List<Endpoint> endpoints, Set<String> departed) {
        this.generation = generation;
        this.revision = revision;
        this.endpoints = endpoints;
        this.departed = departed;
    }

    /** For backends. The endpoints may be in any order, and each has an id of its own. */
    public static Update of(String generation, long revision, Collection<Endpoint> endpoints) {
        List<Endpoint> sorted =
                endpoints.stream().sorted(Comparator.comparing(Endpoint::id)).toList();
        return new Update(requireNonNull(generation), revision, sorted, Set.of());
    }

    /** Reads what {@link #toJson()} writes. */
    public static Update fromJson(String json) {
        return DiscoveryJson.readUpdate(Json.parse(json));
    }

    /** Changes when the registry may have lost its state, so that an absent endpoint may only be late. */
    public String generation() {
        return generation;
    }

    /** Grows with each change. From one {@link Watcher} or {@link View} it never falls, even across generations. */
    public long revision() {
        return revision;
    }

    /** The endpoints, sorted by id. */
    public List<Endpoint> endpoints() {
        return endpoints;
    }

    /**
     * Ids that a watcher saw leave since its previous update, including those that came and went in between. Only a hint
     * and possibly incomplete: it is no part of this update's JSON or equality.
     */
    public Set<String> departed() {
        return departed;
    }

    /** For backends: a copy with this {@link #departed()}. */
    public Update withDeparted(Set<String> ids) {
        return new Update(generation, revision, endpoints, Set.copyOf(ids));
    }

    /** For backends: a copy with this {@link #revision()}. */
    public Update withRevision(long revision) {
        return new Update(generation, revision, endpoints, departed);
    }

    /** A JSON object of {@code generation}, {@code revision} and {@code endpoints}. */
    public String toJson() {
        return Json.text(DiscoveryJson.tree(this));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Update that
                && generation.equals(that.generation)
                && revision == that.revision
                && endpoints.equals(that.endpoints);
    }

    @Override
    public int hashCode() {
        return Objects.hash(generation, revision, endpoints);
    }

    @Override
    public String toString() {
        return "Update[" + generation + ", " + revision + ", " + endpoints + "]";
    }
}
