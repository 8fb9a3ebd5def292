import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.*;

/** Soft, weak and phantom references in a heap of 32 MiB. */
public class References {
    static final int MIB = 1 << 20;

    static class Entry extends SoftReference<long[]> {
        final String key;

        Entry(String key, int length, ReferenceQueue<Object> queue) {
            super(new long[length], queue);
            this.key = key;
        }
    }

    static void cacheLargerThanTheHeap(int bytesEach) throws Exception {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        List<Entry> cache = new ArrayList<>();
        for (int i = 0; i < 100 * MIB / bytesEach; i++) cache.add(new Entry("key " + i, bytesEach / 8, queue));
        Entry cleared = (Entry) queue.remove();
        System.out.println(cleared.get() + " " + cleared.key.startsWith("key") + " " + cache.size());
    }

    static void softBeforeTheError(int bytesEach) {
        Object held = new Object();
        SoftReference<Object> toHeld = new SoftReference<>(held), soft = new SoftReference<>(new int[9]);
        WeakReference<Object> weak = new WeakReference<>(soft.get());
        System.gc();
        System.out.print("with room: " + (soft.get() != null) + " " + (weak.get() != null));
        try {
            for (List<byte[]> all = new ArrayList<>(); ; ) all.add(new byte[bytesEach]);
        } catch (OutOfMemoryError error) {
            System.out.println("; without: " + soft.get() + " " + weak.get() + " " + (toHeld.get() == held));
        }
    }

    @SuppressWarnings("deprecation")
    static void queues() throws Exception {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Reference<Object> phantom = new PhantomReference<>(new Object(), queue), byHand = new WeakReference<>("kept", queue);
        System.gc();
        System.out.println((queue.remove() == phantom) + " " + phantom.refersTo(null) + " " + phantom.enqueue());
        System.out.println(byHand.isEnqueued() + " " + byHand.enqueue() + " " + byHand.isEnqueued() + " " + byHand.get());
        System.out.println((queue.poll() == byHand) + " " + byHand.isEnqueued() + " " + queue.remove(1));
    }

    static void cleaners() throws Exception {
        CountDownLatch cleaned = new CountDownLatch(1);
        Cleaner cleaner = Cleaner.create();
        cleaner.register(new Object(), cleaned::countDown);
        Cleaner.Cleanable once = cleaner.register("kept", () -> System.out.println("once"));
        once.clean();
        once.clean();
        System.gc();
        System.out.println(cleaned.await(20, TimeUnit.SECONDS));
    }

    public static void main(String[] args) throws Exception {
        cacheLargerThanTheHeap(MIB);
        cacheLargerThanTheHeap(4096);
        softBeforeTheError(MIB / 8);
        softBeforeTheError(64 * MIB);
        queues();
        cleaners();
    }
}
