package dev.muster.hub.server.internal.catalog;

import org.jspecify.annotations.Nullable;

/** Hears of the changes to every service. It is called under the catalog's locks, so it must not block or read the catalog. */
public interface CatalogListener {
    /** The member that has an id changed, at this revision. Either may be unlisted, and one may be null. */
    void changed(ServiceKey service, @Nullable Member before, @Nullable Member after, long revision);

    /** Every reader now sees the changes that were told. */
    default void settled() {}

    /** Everything has been replaced, and no change was told. */
    void reset();
}
