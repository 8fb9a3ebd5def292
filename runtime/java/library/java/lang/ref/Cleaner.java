package java.lang.ref;

import java.util.concurrent.atomic.AtomicInteger;

/** An action runs only when it is asked for. */
public final class Cleaner {
    public interface Cleanable {
        void clean();
    }

    private Cleaner() {}

    public static Cleaner create() { return new Cleaner(); }

    public Cleanable register(Object object, Runnable action) {
        AtomicInteger runs = new AtomicInteger();
        return () -> {
            if (runs.compareAndSet(0, 1)) action.run();
        };
    }
}
