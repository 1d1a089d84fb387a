package dev.muster.discovery;

import java.util.function.Consumer;

/**
 * A {@link View}'s list as it was at one moment, for a caller that routes by a copy of it, such as a proxy's config file.
 * While the pin is open, the withdrawal of any endpoint that leaves after that moment waits. Any thread may close it.
 */
public final class Pin implements AutoCloseable {
    private final Update list;
    private final View.Status status;
    private final Consumer<Pin> onClose;

    Pin(Update list, View.Status status, Consumer<Pin> onClose) {
        this.list = list;
        this.status = status;
        this.onClose = onClose;
    }

    public Update list() {
        return list;
    }

    /** The View's status at that moment. */
    public View.Status status() {
        return status;
    }

    /** Says that nothing routes by this list any more. Harmless when repeated. */
    @Override
    public void close() {
        onClose.accept(this);
    }
}
