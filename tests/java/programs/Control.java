/** Switches, the stack shuffles, calls with many arguments, and the shapes of try. */
public class Control {
    enum Suit { CLUBS, HEARTS, SPADES }
    static int counter;
    static long wide;
    long field;
    int narrow;

    static int dense(int key) {
        switch (key) {
            case -1: return 10;
            case 0: key += 5;
            case 1: return key + 20;
            case 3: case 4: return 30;
            case 5: break;
            case 6: return 60;
            default: return -1;
        }
        return 50;
    }

    static int sparse(int key) {
        return switch (key) {
            case Integer.MIN_VALUE -> 1;
            case -1000 -> 2;
            case 3 -> 3;
            case 70, 71, 72, 73, 74, 75 -> key;
            case 1 << 20 -> 5;
            case Integer.MAX_VALUE -> 6;
            default -> 0;
        };
    }

    static String named(String text, Suit suit) {
        return switch (text) { case "Aa" -> "1"; case "BB" -> "2"; default -> "0"; }
                + switch (suit) { case CLUBS -> "c"; case HEARTS -> "h"; default -> "?"; };
    }

    static String many(int a, double b, long c, Object d, float e, byte f, char g, Object h, int i, double j, double k,
            double l, double m, double n, float o, double p, float q, long r, Object s, boolean t) {
        return a + " " + (int) (b + e + j + k + l + m + n) + " " + c + d + f + g + h + i + " " + (int) (o * 100 + p * 10 + q) + r + s + t;
    }

    static void shuffles() {
        Control it = new Control();
        int[] ints = new int[2];
        long[] longs = new long[2];
        int i = 0;
        int a = it.narrow = ints[i++] = counter++ + ++ints[i--];
        long b = it.field = longs[i] = wide++ + it.field++ + (longs[1] += 3) + longs[1]--;
        i = i++ + i++ * (i = 7) + i;
        System.out.println(a + " " + b + " " + i + " " + it.narrow + " " + it.field + " " + ints[0] + ints[1] + longs[0] + longs[1]);
    }

    @SuppressWarnings("finally")
    static int overridden(int key) {
        for (int i = 0; ; i++) {
            try {
                try {
                    if (key == 0) return 1;
                    if (key == 1) throw new IllegalStateException();
                    if (i < 2) continue;
                    break;
                } finally {
                    counter++;
                    if (key == 3) return 3;
                }
            } catch (IllegalStateException e) {
                return 2;
            } finally {
                counter += 10;
            }
        }
        return 4;
    }

    record Resource(String name) implements AutoCloseable {
        public void close() { throw new IllegalStateException(name); }
    }

    public static void main(String[] args) {
        for (int key = -2; key < 8; key++) System.out.print(dense(key) + " ");
        for (int key : new int[] {Integer.MIN_VALUE, -1000, -999, 3, 69, 70, 75, 76, 1 << 20, Integer.MAX_VALUE}) {
            System.out.print(sparse(key) + "/" + dense(key) + " ");
        }
        System.out.println(named("Aa", Suit.CLUBS) + named("BB", Suit.HEARTS) + named("C#", Suit.valueOf("SPADES")));
        System.out.println(many(1, 2, 1L << 40, "d", 5, (byte) -6, 'g', "h", 9, 10, 11, 12, 13, 14, 1, 2, 3, -18, "s", true));
        shuffles();
        for (int key = 0; key < 4; key++) System.out.println(overridden(key) + " " + counter);
        outer:
        for (int i = 0; i < 4; i++) {
            int k = 0;
            do {
                if (k > i) continue outer;
                if (i == 3) break outer;
                System.out.print(i * 10 + k + " ");
            } while (++k < 5);
        }
        try (Resource first = new Resource("first"); Resource second = new Resource("second")) {
            throw new ArithmeticException("body");
        } catch (IllegalArgumentException | ArithmeticException e) {
            System.out.println(e.getMessage() + " " + e.getSuppressed()[0].getMessage() + " " + e.getSuppressed()[1].getMessage());
        }
        System.exit(7);
    }
}
