package dev.muster.node;

import java.util.NoSuchElementException;

/** One thing that a {@link StreamReader} has received. */
public interface Arrival<T> {
    /** What an arrival is. */
    enum Kind {
        ITEM,
        /** The producer reported an error, and may go on. */
        ERROR,
        /** The producer has left in good order, and others may attach. */
        DETACHED,
        /** One producer of a shared anchor was lost, or closed without finishing. */
        DROPPED,
        /** The stream is complete. Every later poll gives this again. */
        FINISHED
    }

    Kind kind();

    /** Numbers the producers in the order that they attached, from 1. It is 0 for {@link Kind#FINISHED}. */
    long producer();

    /**
     * The item.
     *
     * @throws NoSuchElementException unless this is an {@link Kind#ITEM}
     */
    T item();

    /** The text of an error, or why a producer was dropped; otherwise empty. */
    String message();
}
