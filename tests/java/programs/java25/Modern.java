import java.util.List;

/** Pattern switches, sequenced collections, and a main that is neither static nor given arguments. */
public class Modern {
    sealed interface Shape {}
    record Circle(double radius) implements Shape {}
    record Square(int side) implements Shape {}
    enum Empty implements Shape { NOTHING }

    static String describe(Object object) {
        return switch (object) {
            case null -> "null";
            case Circle(double radius) when radius > 1 -> "large circle";
            case Circle circle -> "circle " + circle;
            case Square(var side) -> "square " + side;
            case Empty empty -> empty.name();
            case int[] _ -> "ints";
            default -> "other";
        };
    }

    void main() throws InterruptedException {
        for (Object object : new Object[] {null, new Circle(2), new Circle(0.5), new Square(3), Empty.NOTHING, new int[0], ""}) {
            System.out.println(describe(object));
        }
        System.out.println(List.of(1, 2, 3).reversed() + " " + Math.clamp(7, 1, 5) + new StringBuilder().repeat("ab", 2));
        Thread.ofVirtual().name("v", 3).start(() -> IO.println(Thread.currentThread().getName() + IO.readln())).join();
    }
}
