package dev.muster.discovery.etcd.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import io.etcd.jetcd.Client;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** A jetcd client of one member, and the count of its answers, which tells a slow member from a silent one. */
final class MemberClient {
    final Client client;
    final String name;
    final Login login;
    final AtomicLong answers = new AtomicLong();

    /** Renewals are counted apart, since a member whose disk has stalled still passes these on to the leader. */
    final AtomicLong renewals = new AtomicLong();

    final Deadline setUpBy;

    MemberClient(Client client, String name, Duration timeout) {
        this.client = client;
        this.name = name;
        this.login = new Login(client, timeout);
        this.setUpBy = Deadline.after(timeout);
    }

    /** Whether nothing has been answered yet. */
    boolean isNew() {
        return answers.get() + renewals.get() == 0;
    }
}
