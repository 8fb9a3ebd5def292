package jdk.internal.vm;

/** The JDK's thread pools start their threads through this, for tools that list them. */
public class SharedThreadContainer implements AutoCloseable {
    public static SharedThreadContainer create(String name) { return new SharedThreadContainer(); }
    public void start(Thread thread) { thread.start(); }
    public void close() {}
}
