import java.lang.ref.*;

/** Makes objects of classes that only its arguments name, and watches them die. */
public class Harness {
    public static class Named implements Runnable {
        static { System.out.println("initialised"); }

        public void run() { System.out.println("ran"); }
    }

    public static class Failing {
        public Failing() { throw new IllegalStateException(); }
    }

    public static void main(String[] names) throws Exception {
        ReferenceQueue<Runnable> queue = new ReferenceQueue<>();
        for (String name : names) {
            try {
                Runnable[] held = {(Runnable) Class.forName(name).getDeclaredConstructor().newInstance()};
                Reference<Runnable> weak = new WeakReference<>(held[0], queue);
                System.gc();
                weak.get().run();
                Reference.reachabilityFence(held);
                held[0] = null;
                System.gc();
                System.out.println(weak.get() + " " + (queue.remove() == weak) + " " + queue.poll());
            } catch (ReflectiveOperationException e) {
                System.out.println(e + ", from " + (e.getCause() instanceof IllegalStateException));
            }
        }
    }
}
