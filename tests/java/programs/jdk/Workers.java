import java.lang.management.*;
import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.stream.*;

/** Thread groups, pools, references and what the JVM tells of them. */
public class Workers extends Show {
    volatile long count;

    public static void main(String[] args) {
        show("groups", () -> {
            List<String> seen = new ArrayList<>();
            ThreadGroup group = new ThreadGroup("outer") {
                public void uncaughtException(Thread thread, Throwable exception) { seen.add(thread.getName() + " " + exception); }
            };
            group.setMaxPriority(3);
            Thread thread = new Thread(new ThreadGroup(group, "inner"), () -> {
                while (!Thread.interrupted()) java.util.concurrent.locks.LockSupport.park();
                throw new IllegalStateException("woken");
            }, "sleeper");
            thread.start();
            int active = group.activeCount();
            group.interrupt();
            thread.join();
            return all(seen, active, group.activeCount(), thread.getPriority(), group.getParent(), group.getParent().getParent().getName());
        });
        show("inherited", () -> {
            ThreadLocal<String> local = new InheritableThreadLocal<>();
            local.set("parent's");
            FutureTask<String> task = new FutureTask<>(local::get);
            new Thread(task).start();
            return task.get();
        });
        show("fork and join", () -> {
            ForkJoinPool pool = new ForkJoinPool(3);
            return pool.submit(() -> all(LongStream.range(0, 9999).parallel().sum(), ForkJoinTask.getPool() == pool)).get();
        });
        show("futures", () -> CompletableFuture.supplyAsync(() -> 6).thenApplyAsync(n -> n * 7).get());
        show("timeout", () -> new CompletableFuture<>().orTimeout(1, TimeUnit.MILLISECONDS).get());
        show("updater", () -> AtomicLongFieldUpdater.newUpdater(Workers.class, "count").addAndGet(new Workers(), 5));
        show("cleaner", () -> {
            CountDownLatch cleaned = new CountDownLatch(1);
            Cleaner.create().register(new Object(), cleaned::countDown);
            System.gc();
            return cleaned.await(30, TimeUnit.SECONDS);
        });
        show("unsafe", () -> {
            var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            sun.misc.Unsafe unsafe = (sun.misc.Unsafe) field.get(null);
            Workers made = (Workers) unsafe.allocateInstance(Workers.class);
            unsafe.getAndAddLong(made, unsafe.objectFieldOffset(Workers.class.getDeclaredField("count")), 9);
            long memory = unsafe.allocateMemory(8);
            unsafe.setMemory(memory, 8, (byte) 1);
            return all(made.count, unsafe.getInt(memory + 3));
        });
        show("walker", () -> StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                .walk(frames -> frames.map(StackWalker.StackFrame::getDeclaringClass).toList()));
        show("beans", () -> all(
                ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() > 0,
                ManagementFactory.getRuntimeMXBean().getPid() == ProcessHandle.current().pid(),
                ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() > 0,
                ManagementFactory.getOperatingSystemMXBean().getName(), Runtime.version()));
    }
}
