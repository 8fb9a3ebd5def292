import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.stream.IntStream;

/** Variable handles of each size, and the JDK's classes that stand on them. */
public class Handles {
    byte small = -1;
    char letter = '\uffff';
    volatile int count;
    long wide;
    float single;
    double real;
    String text;

    static VarHandle field(String name, Class<?> type) throws Exception {
        return MethodHandles.lookup().findVarHandle(Handles.class, name, type);
    }

    static void fails(Runnable action) {
        try { action.run(); } catch (RuntimeException e) { System.out.println(e.getClass()); }
    }

    public static void main(String[] args) throws Exception {
        Handles it = new Handles();
        System.out.println((byte) field("small", byte.class).getAndBitwiseXor(it, (byte) 0x80) + " " + it.small);
        System.out.println(field("letter", char.class).compareAndSet(it, '\uffff', 'a') + " " + field("letter", char.class).get(it));
        System.out.println(field("wide", long.class).getAndAdd(it, -5) + " " + (long) field("wide", long.class).compareAndExchange(it, -5L, 7L));
        field("single", float.class).setVolatile(it, -1.5f);
        System.out.println((float) field("single", float.class).getAndAdd(it, 4f) + " " + it.single);
        field("real", double.class).setRelease(it, 0.25);
        System.out.println((double) field("real", double.class).getAcquire(it) + " " + it.wide);
        VarHandle text = field("text", String.class), elements = MethodHandles.arrayElementVarHandle(Object[].class);
        System.out.println(text.compareAndSet(it, null, "a") + (String) text.getAndSet(it, "b") + it.text);
        fails(() -> text.set((Object) "no holder", "c"));
        fails(() -> text.set(it, (Object) 1));
        fails(() -> text.get((Handles) null));
        fails(() -> elements.get(new Object[2], 2));
        fails(() -> elements.set((Object[]) new String[1], 0, it));

        AtomicIntegerArray counts = new AtomicIntegerArray(2);
        Queue<Integer> queue = new ConcurrentLinkedQueue<>();
        var updater = AtomicIntegerFieldUpdater.newUpdater(Handles.class, "count");
        Runnable work = () -> {
            for (int i = 0; i < 200; i++) queue.add(counts.incrementAndGet(i % 2) + updater.incrementAndGet(it));
        };
        ExecutorService pool = Executors.newCachedThreadPool();
        CompletableFuture.allOf(CompletableFuture.runAsync(work), CompletableFuture.runAsync(work, pool)).join();
        pool.shutdown();
        System.out.println(counts + " " + it.count + " " + queue.stream().mapToInt(n -> n).sum());
        System.out.println(new ForkJoinPool(2).submit(() -> IntStream.range(0, 99).parallel().filter(n -> n > 7).findFirst()).get());

        InheritableThreadLocal<String> inherited = new InheritableThreadLocal<>();
        inherited.set("from the parent");
        Thread child = new Thread(() -> { synchronized (it) { System.out.println(inherited.get()); } });
        synchronized (it) {
            for (child.start(); child.getState() != Thread.State.BLOCKED; ) Thread.yield();
        }
    }
}
