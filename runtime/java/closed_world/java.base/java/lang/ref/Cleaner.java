package java.lang.ref;

import java.util.HashSet;
import java.util.Objects;
import java.util.Set;

/** Its thread runs while there are actions to wait for. */
public final class Cleaner {
    public interface Cleanable {
        void clean();
    }

    private final class Registration extends PhantomReference<Object> implements Cleanable {
        private final Runnable action;

        Registration(Object object, Runnable action) {
            super(object, unreachable);
            this.action = action;
        }

        public void clean() {
            if (withdraw(this)) action.run();
        }
    }

    private static final int PAUSE = 100;

    private final ReferenceQueue<Object> unreachable = new ReferenceQueue<>();
    private final Set<Registration> waiting = new HashSet<>();
    private boolean watching;

    private Cleaner() {}

    public static Cleaner create() { return new Cleaner(); }

    public synchronized Cleanable register(Object object, Runnable action) {
        Registration registration = new Registration(Objects.requireNonNull(object, "obj"), Objects.requireNonNull(action, "action"));
        waiting.add(registration);
        if (!watching) {
            Thread thread = new Thread(this::watch, "Cleaner-0");
            thread.setDaemon(true);
            thread.start();
            watching = true;
        }
        return registration;
    }

    private synchronized boolean withdraw(Registration registration) { return waiting.remove(registration); }

    private synchronized boolean keepWatching() { return watching = !waiting.isEmpty(); }

    private void watch() {
        while (keepWatching()) {
            try {
                if (unreachable.remove(PAUSE) instanceof Registration registration) registration.clean();
            } catch (Throwable ignored) {
                // The specification has a cleaner ignore what an action throws.
            }
        }
    }
}
