package jdk.internal.access;

/** The collector itself enqueues references, so there is nothing to wait for. */
public interface JavaLangRefAccess {
    default boolean waitForReferenceProcessing() throws InterruptedException { return false; }
}
