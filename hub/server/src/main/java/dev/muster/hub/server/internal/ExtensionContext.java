package dev.muster.hub.server.internal;

import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.HubContext;
import dev.muster.hub.server.internal.extension.BackgroundWork;
import dev.muster.hub.server.internal.extension.Extensions;
import dev.muster.hub.server.internal.node.HubNode;
import dev.muster.hub.server.internal.registration.Credentials;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.node.InstanceId;
import dev.muster.node.Messenger;
import dev.muster.node.PeerInfo;
import java.util.Optional;
import java.util.UUID;

/** The hub as one extension sees it. */
record ExtensionContext(
        Extension<?, ?> self,
        UUID hubId,
        Extensions extensions,
        Credentials credentials,
        HubNode node,
        HubStore store,
        BackgroundWork work)
        implements HubContext {
    @Override
    public <E> E extension(Class<E> type) {
        return extensions.inStartOrder().stream()
                .filter(other -> self.requires().contains(other.name()) && type.isInstance(other))
                .map(type::cast)
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("no " + type.getSimpleName()
                        + " is among the requires() of " + self.name() + ": " + self.requires()));
    }

    @Override
    public Authorization authorize(InstanceId owner, UUID credential) {
        return credentials.authorize(owner, credential);
    }

    @Override
    public Optional<Messenger> messenger() {
        return node.messengerFor(self.name());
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
