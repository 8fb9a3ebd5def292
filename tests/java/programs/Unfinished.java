/** Instances that get out of a class whose initialiser fails, or has not ended. */
public class Unfinished {
    static Runnable kept;

    static class Fails implements Runnable {
        static int count = 1;
        static {
            kept = new Fails();
            count /= count - 1;
        }
        public void run() { System.out.println("read " + count); }
    }

    static class Parent {
        static int count = 1;
        static {
            Child.touch();
            count /= count - 1;
        }
    }

    static class Child extends Parent {
        static void touch() {}
        static void print() { System.out.println("read " + count); }
    }

    static class Slow implements Runnable {
        static int value;
        static final Thread reader = new Thread(new Slow());
        static {
            reader.start();
            try { Thread.sleep(100); } catch (InterruptedException ignored) {}
            value = 7;
        }
        public void run() { System.out.println("the other thread reads " + value); }
    }

    static void attempt(Runnable action) {
        try {
            action.run();
        } catch (LinkageError error) {
            System.out.println(error.getClass().getName());
        }
    }

    public static void main(String[] args) throws InterruptedException {
        attempt(() -> new Fails());
        attempt(kept);
        attempt(() -> new Parent());
        attempt(Child::print);
        Slow.reader.join();
    }
}
