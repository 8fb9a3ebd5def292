package jdk.internal.ref;

/** Frees a direct buffer. The JDK's relies on the JVM's thread for references. */
public class Cleaner {
    private final java.lang.ref.Cleaner.Cleanable registration;

    private Cleaner(Object object, Runnable action) { registration = CleanerFactory.cleaner().register(object, action); }

    public static Cleaner create(Object object, Runnable action) { return action == null ? null : new Cleaner(object, action); }
    public void clean() { registration.clean(); }
}
