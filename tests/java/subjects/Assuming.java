/** Each probe's code assumes one thing about classes that a test then edits. This class stays. */
public class Assuming {
    static int inlined() { return Inlined.value(); }
    static int layout(Box box) { return box.content; }
    static int table(Shape shape) { return shape.sides(); }
    static int subtype() { return (Object) new Coin() instanceof Round ? 1 : 0; }
    static int closed(Seal seal) { return seal.value(); }
    static int overridden(Animal animal) { return animal.legs(); }
    static int initialiser() { return Quiet.count + Log.lines; }
    static int untouched(int x) { return 3 * x + Same.value(); }
    static int initialised(boolean reads) { return reads ? Lazy.value : 0; }

    static int missing() {
        try { return Optional.value(); } catch (NoClassDefFoundError error) { return -1; }
    }

    static int verified() {
        try { return Till.sell(); } catch (VerifyError error) { return -1; }
    }

    static int loop() {
        int sum = 0;
        for (int i = 0; i < 5000; i++) sum += Step.size();
        return sum;
    }

    public static void main(String[] arguments) {
        int[] results = new int[12];
        boolean isEarly = arguments.length == 0;
        if (isEarly) Lazy.touch();
        for (int turn = 0; turn < 300; turn++) {
            results[0] = inlined();
            results[1] = layout(new Box());
            results[2] = table(new Square());
            results[3] = subtype();
            results[4] = closed(Maker.seal());
            results[5] = overridden(Maker.bird());
            results[6] = initialiser();
            results[7] = missing();
            results[8] = verified();
            results[9] = untouched(2);
            results[10] = initialised(isEarly || turn == 299);
        }
        results[11] = loop();
        for (int result : results) System.out.println(result);
    }
}

class Inlined { static int value() { return 1; } static int aside() { return 0; } }
class Crate {}
class Box extends Crate { int content = 5; }
class Figure {}
class Shape extends Figure { int sides() { return 0; } int corners() { return -1; } }
class Square extends Shape { int sides() { return 4; } }
interface Round {}
class Metal {}
class Coin extends Metal {}
final class Seal { int value() { return 1; } }
class Animal { int legs() { return 4; } }
class Bird extends Animal {}
class Maker { static Seal seal() { return new Seal(); } static Animal bird() { return new Bird(); } }
class Log { static int lines; }
class Quiet { static int count; }
class Same { static int value() { return 1; } }
class Lazy { static int value = 9; static void touch() {} }
class Optional { static int value() { return 8; } }
class Item {}
class Book extends Item {}
class Till { static int price(Item item) { return 7; } static int sell() { return price(new Book()); } }
class Step { static int size() { return 1; } }
