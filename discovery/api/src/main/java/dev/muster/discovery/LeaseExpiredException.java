package dev.muster.discovery;

import dev.muster.discovery.internal.text.Text;

/** The registry no longer holds a lease: it lapsed, was removed, or its id was registered again. */
public final class LeaseExpiredException extends RegistryException {
    private final Lease lease;

    public LeaseExpiredException(Lease lease) {
        super("the lease of " + Text.quote(lease.endpoint().id()) + " in " + lease.service() + " has expired");
        this.lease = lease;
    }

    public Lease lease() {
        return lease;
    }
}
