package dev.muster.integrations.micrometer;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.View;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Locale;

/** The meters of one {@link View}, tagged with its service. Bind one View of a service to a registry. */
public final class ViewMetrics implements MeterBinder {
    private final View view;

    private ViewMetrics(View view) {
        this.view = requireNonNull(view);
    }

    public static ViewMetrics of(View view) {
        return new ViewMetrics(view);
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        Gauge.builder("muster.view.endpoints", view, it -> it.endpoints().size())
                .description("Endpoints in the View's list")
                .tag("service", view.service())
                .register(meters);
        for (View.Status status : View.Status.values()) {
            Gauge.builder("muster.view.status", view, it -> it.status() == status ? 1 : 0)
                    .description("1 for the View's present status")
                    .tags("service", view.service(), "status", status.name().toLowerCase(Locale.ROOT))
                    .register(meters);
        }
    }
}
