import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;

/** The JDK's atomics, locks and concurrent collections, on our threads. */
public class Concurrency {
    static int guarded;

    public static void main(String[] args) throws Exception {
        AtomicInteger ints = new AtomicInteger();
        AtomicLong longs = new AtomicLong();
        ReentrantLock lock = new ReentrantLock();
        ConcurrentHashMap<Integer, Integer> map = new ConcurrentHashMap<>();
        BlockingQueue<Integer> queue = new ArrayBlockingQueue<>(2);
        CountDownLatch done = new CountDownLatch(3);
        for (int t = 0; t < 3; t++) {
            new Thread(() -> {
                for (int i = 0; i < 500; i++) {
                    longs.addAndGet(ints.incrementAndGet());
                    map.merge(i % 100, 1, Integer::sum);
                    lock.lock();
                    try { guarded++; } finally { lock.unlock(); }
                }
                try { for (int i = 0; i < 10; i++) queue.put(i); } catch (InterruptedException e) { return; }
                done.countDown();
            }).start();
        }
        int taken = 0;
        for (int i = 0; i < 30; i++) taken += queue.take();
        done.await();
        System.out.println(ints + " " + longs + " " + guarded + " " + map.size() + " " + map.get(7) + " " + taken);
        System.out.println(queue.poll(1, TimeUnit.MILLISECONDS) + " " + ThreadLocalRandom.current().nextInt(1));

        ExecutorService pool = Executors.newFixedThreadPool(2);
        AtomicReference<String> text = new AtomicReference<>("");
        AtomicBoolean first = new AtomicBoolean(true);
        LongAdder winners = new LongAdder();
        for (int i = 0; i < 8; i++) {
            pool.execute(() -> {
                text.updateAndGet(old -> old + "x");
                if (first.compareAndSet(true, false)) winners.increment();
            });
        }
        Future<Integer> failing = pool.submit(() -> 1 / (guarded - 1500));
        Future<?> endless = pool.submit(() -> new LinkedBlockingQueue<>().take());
        try { failing.get(); } catch (ExecutionException e) { System.out.println(e); }
        try { endless.get(1, TimeUnit.MILLISECONDS); } catch (TimeoutException e) { System.out.println(endless.cancel(true)); }
        pool.shutdown();
        System.out.println(pool.awaitTermination(100, TimeUnit.SECONDS) + " " + text + winners + new Sum(0, 100).invoke());
    }

    static class Sum extends RecursiveTask<Integer> {
        final int from, to;
        Sum(int from, int to) { this.from = from; this.to = to; }

        protected Integer compute() {
            if (to - from == 1) return from;
            ForkJoinTask<Integer> left = new Sum(from, (from + to) / 2).fork();
            return new Sum((from + to) / 2, to).compute() + left.join();
        }
    }
}
