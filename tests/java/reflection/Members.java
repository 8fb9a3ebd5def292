import java.lang.reflect.*;
import java.util.*;
import other.Guarded;

/** Classes, fields, methods, constructors and arrays, with the rules of access. */
public class Members extends Show {
    interface Shape { int SIDES = 0; Object scaled(int by); default String name() { return "shape"; } static void make() {} }
    sealed interface Token permits Word, Colour {}
    record Word(String text, int... counts) implements Token {}
    enum Colour implements Token { RED { }, BLUE }
    static class Late { static int value = 7; static { System.out.println("Late is initialised"); } }
    static class Failing { static int value = 1 / Late.value / 0; }
    static class Heir extends Guarded { static Object peek(Field field, Object of) throws Exception { return field.get(of); } }
    class Inner { Inner(long size) {} }

    public static class Square implements Shape, Cloneable {
        public static final String UNIT = "cm";
        static Object shared;
        public boolean flag; byte small = -2; char letter = '\uffff'; short half = -3; volatile int side = 2;
        private long area; float single = 1.5f; double real; transient List<String> tags;

        public Square() {}
        private Square(int side) throws java.io.IOException { if ((this.side = side) < 0) throw new java.io.IOException("negative"); }
        public Square scaled(int by) { side *= by; return this; }
        public String toString() { return "square " + side; }
        synchronized char next(char after) { return ++after; }
        static float third(float of) { return of / 3; }

        static String many(byte a, double b, Object c, long d, float e, int f, short g, String h, char i, boolean j, double k,
                double l, double m, double n, double o, double p, float q, int[] r) {
            System.gc();
            return "" + a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p + q + r.length;
        }
    }

    static void classes() {
        class Local {}
        Runnable lambda = () -> {};
        for (Class<?> type : new Class<?>[] {Members.class, Square.class, Inner.class, Local.class, new Object() {}.getClass(),
                Word.class, Token.class, Colour.RED.getClass(), Shape[][].class, int.class}) {
            show(() -> Arrays.asList(type.toGenericString(), type.getSimpleName(), type.getCanonicalName(), type.descriptorString(),
                    type.getModifiers(), type.getEnclosingClass(), type.getDeclaringClass(), type.getEnclosingMethod(), type.getNestHost(),
                    type.isMemberClass(), type.isLocalClass(), type.isAnonymousClass(), type.isSealed(), text(type.getInterfaces())));
        }
        show(() -> List.of(lambda.getClass().isHidden(), lambda.getClass().isSynthetic(), text(lambda.getClass().getInterfaces())));
        show(() -> sorted(Members.class.getDeclaredClasses()) + " " + text(Token.class.getPermittedSubclasses()));
        show(() -> Word.class.getRecordComponents());
        show(() -> Word.class.getRecordComponents()[0].getAccessor().invoke(new Word("w")));
        show(() -> Word.class.getDeclaredConstructors()[0].getParameters());
        show(() -> Class.forName("[[LMembers$Square;"));
        show(() -> Class.forName("java/lang/String"));
        show(() -> Class.forName("Members$Late", false, Members.class.getClassLoader()));
        fails(() -> Class.forName("Members", false, null));
        show(() -> List.of(String.class.getModule(), Members.class.getModule(), String.class.getPackage(), Guarded.class.getPackage()));
        show(() -> Members.class.getClassLoader().getName() + " " + String.class.getClassLoader());
    }

    static Field field(Class<?> owner, String name) throws Exception { return owner.getDeclaredField(name); }

    static void fields() throws Exception {
        Square square = new Square();
        for (Field field : Square.class.getDeclaredFields()) show(() -> field + " = " + field.get(square));
        show(() -> Square.class.getFields());
        field(Square.class, "area").setInt(square, -5);
        field(Square.class, "real").set(square, 'a');
        field(Square.class, "shared").set(null, new StringBuilder("young"));
        System.gc();
        show(() -> square.area + " " + square.real + " " + Square.shared + " " + field(Square.class, "letter").getFloat(square));
        show(() -> field(Square.class, "area").getInt(square));
        show(() -> field(Square.class, "side").get("no square"));
        fails(() -> field(Square.class, "side").get(null));
        show(() -> { field(Square.class, "side").set(square, 1L); return null; });
        show(() -> { field(Square.class, "side").setLong(square, 1); return null; });
        show(() -> { field(Square.class, "tags").set(square, "text"); return null; });
        show(() -> { field(Square.class, "UNIT").set(null, "mm"); return null; });
        show(() -> { Field text = field(Word.class, "text"); text.setAccessible(true); text.set(new Word("a"), "b"); return null; });
        show(() -> Square.class.getField("side"));
        show(() -> field(Late.class, "value").get(null));
        show(() -> field(Failing.class, "value").get(null));
    }

    static void methods() throws Exception {
        Square square = new Square();
        show(() -> sorted(Square.class.getDeclaredMethods()) + " " + sorted(Shape.class.getMethods()));
        show(() -> Square.class.getMethod("scaled", int.class) + " " + Square.class.getMethod("name").invoke(square));
        Method scaled = Shape.class.getMethod("scaled", int.class);
        for (Object argument : new Object[] {3, (byte) 2, 'a', 1L, "3"}) show(() -> scaled.invoke(square, argument));
        fails(() -> scaled.invoke(square, (Object) null));
        show(() -> scaled.invoke(square));
        show(() -> scaled.invoke("no shape", 1));
        show(() -> Object.class.getMethod("toString").invoke(square));
        show(() -> Square.class.getDeclaredMethod("next", char.class).invoke(square, 'y'));
        show(() -> Square.class.getDeclaredMethod("third", float.class).invoke(null, 1));
        for (Method many : Square.class.getDeclaredMethods()) {
            if (many.getName().equals("many")) show(() -> many.invoke(null, (byte) -1, 2, square, 4, 5, 6, (short) -7, "8", '9', true, 11, 12, 13, 14, 15, 16, 17, new int[18]));
        }
        show(() -> Square.class.getMethod("make"));
        show(() -> Square.class.getMethod("scaled", long.class, String[].class));
        Constructor<Square> sized = Square.class.getDeclaredConstructor(int.class);
        show(() -> sized + " " + sized.newInstance(4) + " " + Square.class.newInstance());
        show(() -> sized.newInstance(-1));
        show(() -> Inner.class.newInstance());
        show(() -> Inner.class.getDeclaredConstructors()[0].newInstance(new Members(), 1).getClass());
        show(() -> Colour.class.getDeclaredConstructors()[0].newInstance("GREEN", 2));
    }

    static void access() throws Exception {
        Guarded guarded = Guarded.make();
        for (String name : List.of("secret", "local", "family", "fixed")) show(() -> field(Guarded.class, name).get(guarded));
        show(() -> Heir.peek(field(Guarded.class, "family"), new Heir()));
        fails(() -> Heir.peek(field(Guarded.class, "family"), guarded));
        show(() -> Guarded.hidden().getClass().getMethod("run").invoke(Guarded.hidden()));
        show(() -> Guarded.class.newInstance());
        Field fixed = field(Guarded.class, "fixed");
        fixed.setAccessible(true);
        fixed.set(guarded, 9);
        show(() -> fixed.get(guarded) + " " + field(Guarded.class, "fixed").isAccessible());
        show(() -> { field(ArrayList.class, "size").setAccessible(true); return null; });
        show(() -> Field.class.getMethod("get", Object.class).invoke(field(Square.class, "area"), new Square()));
    }

    static void arrays() {
        Object longs = Array.newInstance(long.class, 2);
        Array.setChar(longs, 0, 'a');
        Array.set(longs, 1, (byte) -1);
        show(() -> text(longs) + Array.getDouble(longs, 1) + text(Array.newInstance(String.class, 1, 2)));
        show(() -> Array.getInt(longs, 0));
        show(() -> Array.get(longs, 2));
        show(() -> Array.getInt(new Integer[] {1}, 0));
        show(() -> { Array.set(new String[1], 0, 1); return null; });
    }

    public static void main(String[] arguments) throws Exception {
        classes();
        fields();
        methods();
        access();
        arrays();
    }
}
