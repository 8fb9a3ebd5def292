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
    }
}
