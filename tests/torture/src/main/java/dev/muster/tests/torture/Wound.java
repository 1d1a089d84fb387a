package dev.muster.tests.torture;

/** A fault that is under way. */
record Wound(String target, Cure cure) {
    interface Cure {
        void apply() throws InterruptedException;
    }
}
