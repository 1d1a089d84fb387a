package dev.muster.integrations.spring.internal;

import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * The choices of one reactive request, retries included. Spring reports such a request as complete when its headers arrive,
 * and never if it is cancelled, so the filter that starts it puts one of these in its context and closes it.
 */
final class Exchange {
    private final Disposable.Composite choices = Disposables.composite();

    static void adopt(ContextView context, Choice choice) {
        context.<Exchange>getOrEmpty(Exchange.class).ifPresent(exchange -> {
            choice.begin();
            if (!exchange.choices.add(choice)) {
                choice.dispose();
            }
        });
    }

    Context addTo(Context context) {
        return context.put(Exchange.class, this);
    }

    void close() {
        choices.dispose();
    }
}
