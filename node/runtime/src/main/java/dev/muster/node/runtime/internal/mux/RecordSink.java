package dev.muster.node.runtime.internal.mux;

/** Takes the records of a batch, to write them or to act on them. A slot is {@code index << 8 | generation}, and belongs to the stream's producer. */
interface RecordSink {
    /** From a producer, after its terminal frame. */
    int FINISHED = 0;

    /** From a producer that has nothing more to say. */
    int GONE = 1;

    /** From a reader that does not have the slot, or no longer wants it. */
    int UNKNOWN_SLOT = 2;

    /** From a reader whose rules were broken. */
    int BROKE_RULES = 3;

    void data(int slot, int sequence, byte[] frame);

    void open(int slot, int sequence, long anchor, long session);

    void close(int slot, int sequence, int reason);

    void credit(int slot, long added);

    /** Asks a producer to stop, or cancels it. Only in version 2. */
    void lifecycle(int slot, long session, boolean cancel);
}
