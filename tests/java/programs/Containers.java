import java.util.*;
import java.util.stream.*;

/** The JDK's collections, sorts and streams, on our java.lang. */
public class Containers {
    enum Colour { RED, GREEN { public String toString() { return "green"; } }, BLUE }
    record Point(int x, int y) {}

    public static void main(String[] args) {
        Random random = new Random(7);
        int[] ints = new int[5000];
        Arrays.setAll(ints, i -> random.nextInt(1000));
        List<Integer> list = new ArrayList<>();
        for (int value : ints) list.add(value);
        Arrays.sort(ints);
        list.sort(Comparator.reverseOrder());
        double[] reals = {2, -0.0, Double.NaN, 0.0, -1};
        Arrays.sort(reals);
        System.out.println(Arrays.hashCode(ints) + " " + list.hashCode() + Arrays.toString(reals) + Arrays.equals(ints, ints.clone()));

        for (int at = 0; at < 10; at++) {
            long[] longs = new long[9]; double[] doubles = new double[9]; float[] floats = new float[9]; byte[] bytes = new byte[9];
            if (at < 9) { longs[at] = 1L << 60; doubles[at] = floats[at] = bytes[at] = -1; }
            System.out.print(Arrays.mismatch(longs, new long[9]) + "" + Arrays.mismatch(doubles, new double[9])
                    + Arrays.mismatch(floats, new float[9]) + Arrays.compare(bytes, new byte[9]) + " ");
        }
        System.out.println(new SplittableRandom(3).nextInt(100) + Base64.getEncoder().encodeToString(new byte[] {1, 2}));

        Map<String, Integer> crowded = new HashMap<>();
        for (int i = 0; i < 64; i++) crowded.put(Integer.toBinaryString(64 + i).replace("0", "Aa").replace("1", "BB"), i);
        TreeMap<Point, String> tree = new TreeMap<>(Comparator.comparingInt(Point::y).thenComparing(Point::x));
        for (int i = 0; i < 6; i++) tree.merge(new Point(i % 2, i % 3), "v" + i, String::concat);
        System.out.println(crowded.values() + " " + tree + tree.floorKey(new Point(5, 1)));

        Deque<Long> deque = new ArrayDeque<>(List.of(1L, 2L, 3L));
        deque.addFirst(deque.pollLast());
        PriorityQueue<Character> heap = new PriorityQueue<>(Arrays.asList('z', 'a', 'm'));
        BitSet bits = new BitSet();
        bits.set(3, 6);
        System.out.println(deque + " " + heap.poll() + bits + EnumSet.complementOf(EnumSet.of(Colour.RED)) + new EnumMap<>(Map.of(Colour.GREEN, 1)));
        System.out.println(new LinkedList<>(new LinkedHashSet<>(list.subList(0, 12))) + " " + Optional.of(1).map(n -> n + 1) + new Stack<>().isEmpty());
        System.out.println(new StringJoiner(",", "<", ">").add("a").add("b") + Arrays.toString(list.subList(0, 2).toArray(new Integer[0])));

        System.out.println("" + IntStream.rangeClosed(1, 20).filter(n -> n % 3 != 0).boxed()
                .collect(Collectors.groupingBy(n -> n % 4, TreeMap::new, Collectors.counting())));
        System.out.println(Stream.of("b", "a", "b").distinct().sorted().toList() + " " + list.parallelStream().mapToLong(n -> n).sum());
        try {
            for (Integer value : list) list.remove(value);
        } catch (ConcurrentModificationException e) {
            System.out.println(e);
        }
        try {
            list.get(9999);
        } catch (IndexOutOfBoundsException e) {
            System.out.println(e);
        }
    }
}
