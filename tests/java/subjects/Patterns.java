/** Something for each pattern of the HIR passes to do. */
public class Patterns {
    interface Shape { int sides(); }
    static class Line implements Shape { public int sides() { return 1; } }
    static class Square implements Shape { public int sides() { return 4; } }
    static class Box { Object item; int count; }

    static int made = Integer.signum(5);

    static int either(Shape shape) { return shape.sides(); }

    static int known() {
        Shape shape = new Line();
        Object other = new Square();
        Object[] both = new Object[2];
        both[0] = shape;
        int found = shape == null || shape == other ? 0 : both.length;
        if (other instanceof Shape && other.getClass() != Line.class) found += ((Shape) other).sides();
        return found / 3 + made + made;
    }

    static int tested(Box box, Box other) { return box == null ? 0 : box.count + other.count + other.count; }

    static int confined(int x) {
        Box box = new Box();
        synchronized (box) { if (x > 0) box.count = x; }
        return box.count;
    }

    static int caught(int x, IllegalStateException error) {
        try { if (x > 0) throw error; } catch (RuntimeException e) { return e == error ? x : 1; }
        return 0;
    }

    static int sums(int[] values, int count) {
        int sum = 0;
        for (int i = 0; i < values.length; i++) sum += values[i];
        for (int i = 0; i < count; i++) sum += values[i * count];
        return sum;
    }

    public static void main(String[] arguments) {
        int sum = either(new Line()) + either(new Square()) + known() + tested(new Box(), new Box());
        sum += confined(sum) + caught(sum, new IllegalStateException()) + sums(new int[9], 9);
    }
}
