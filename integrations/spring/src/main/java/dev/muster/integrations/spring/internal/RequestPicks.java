package dev.muster.integrations.spring.internal;

import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * The picks of one reactive request, retries included. Spring reports such a request as complete when its headers arrive,
 * and never if it is cancelled, so the filter that starts it puts one of these in its context and closes it.
 */
final class RequestPicks {
    private final Disposable.Composite picks = Disposables.composite();

    static void adopt(ContextView context, SharedPick pick) {
        context.<RequestPicks>getOrEmpty(RequestPicks.class).ifPresent(request -> {
            pick.begin();
            if (!request.picks.add(pick)) {
                pick.dispose();
            }
        });
    }

    Context addTo(Context context) {
        return context.put(RequestPicks.class, this);
    }

    void close() {
        picks.dispose();
    }
}
