import java.util.ArrayList;
import java.util.List;

/** Run in 32 MB: OutOfMemoryError can be caught, again and again, and garbage is no burden. */
public class Exhaustion {
    static Object sink;

    static String fill(int size) {
        try {
            List<long[]> kept = new ArrayList<>();
            while (true) kept.add(new long[size]);
        } catch (OutOfMemoryError e) {
            sink = new byte[4 << 20];
            return e.getClass().getName();
        }
    }

    public static void main(String[] args) {
        for (int size : new int[] {10, 5000, 400_000, 10}) System.out.println(fill(size));
        try {
            sink = new long[Integer.MAX_VALUE - 16];
        } catch (OutOfMemoryError e) {
            System.out.println("too large");
        }
        Object[] old = new Object[300_000];
        long sum = 0;
        for (int i = 0; i < 3_000_000; i++) old[(int) (i * 7919L % old.length)] = new int[] {i};
        for (Object each : old) sum += ((int[]) each)[0];
        for (int i = 0; i < 200; i++) sum += ((byte[]) (sink = new byte[5 << 20]))[i * 1000]++;
        System.out.println(sum);
    }
}
