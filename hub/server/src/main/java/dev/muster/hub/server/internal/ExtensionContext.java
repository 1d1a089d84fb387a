package dev.muster.hub.server.internal;

import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.HubContext;
import dev.muster.hub.server.internal.extension.BackgroundWork;
import dev.muster.hub.server.internal.registration.Registrations;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.node.InstanceId;
import dev.muster.node.Messenger;
import dev.muster.node.PeerInfo;
import java.util.Optional;
import java.util.UUID;

/** The hub as one extension sees it. */
record ExtensionContext(Extension<?, ?> self, Registrations.Parts hub, HubStore store, BackgroundWork work)
        implements HubContext {
    @Override
    public UUID hubId() {
        return hub.id();
    }

    @Override
    public <E> E extension(Class<E> type) {
        return hub.extensions().inStartOrder().stream()
                .filter(other -> self.requires().contains(other.name()) && type.isInstance(other))
                .map(type::cast)
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("no " + type.getSimpleName()
                        + " is among the requires() of " + self.name() + ": " + self.requires()));
    }

    @Override
    public Authorization authorize(InstanceId owner, UUID credential) {
        return hub.authority().authorize(owner, credential);
    }

    @Override
    public Optional<Messenger> messenger() {
        return hub.node().messengerFor(self.name());
    }

    @Override
    public Optional<PeerInfo> findPeer(InstanceId instance) {
        StoreEntry entry = store.get(instance);
        return entry == null ? Optional.empty() : Optional.of(entry.record().peer());
    }

    @Override
    public void spawn(Runnable task) {
        work.spawn(self.name(), task);
    }
}
