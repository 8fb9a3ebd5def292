import java.io.Serializable;

/** Fields and arrays of every type, type tests, and each kind of dispatch. */
public class Heap {
    static class Small { byte b; }
    static class Mixed extends Small implements Cloneable {
        boolean z; char c; short s; int i; long l; float f; double d; Object o; volatile long v;
        static byte sb; static char sc; static float sf; static volatile double sd; static final String NAME = "mixed";
        Mixed copy() throws CloneNotSupportedException { return (Mixed) clone(); }
        public String toString() { return b + " " + z + " " + (int) c + " " + s + " " + i + " " + l + " " + (int) f + (int) d + o + v; }
    }

    interface Named { default String name() { return "Named"; } static String kind() { return "static"; } }
    interface Titled extends Named { default String name() { return secret() + Named.super.name(); } private String secret() { return "Titled"; } }
    abstract static class Animal implements Named { abstract int legs(); String both() { return name() + legs(); } }
    static class Dog extends Animal implements Titled { int legs() { return 4; } }
    static class Puppy extends Dog { public String name() { return "Puppy" + super.name(); } }
    static class Stranger extends other.Base { String hidden() { return "Stranger"; } }
    static class Heir extends other.Base.Opened { public String hidden() { return "Heir"; } }

    static class D1 {} static class D2 extends D1 {} static class D3 extends D2 {} static class D4 extends D3 {}
    static class D5 extends D4 {} static class D6 extends D5 {} static class D7 extends D6 {} static class D8 extends D7 {}
    static class D9 extends D8 {}

    static String types(Object o) {
        boolean[] answers = {o instanceof D2, o instanceof D7, o instanceof D8, o instanceof D9, o instanceof Named, o instanceof Titled,
            o instanceof Object[], o instanceof Named[], o instanceof int[], o instanceof int[][], o instanceof D1[],
            o instanceof Cloneable, o instanceof Serializable[]};
        StringBuilder text = new StringBuilder();
        for (boolean answer : answers) text.append(answer ? 'y' : '.');
        return text.toString();
    }

    static void attempt(Runnable action) {
        try {
            action.run();
            System.out.println("ok");
        } catch (RuntimeException e) {
            System.out.println(e);
        }
    }

    public static void main(String[] args) throws Exception {
        Mixed m = new Mixed();
        System.out.println(m);
        m.b = -1; m.z = true; m.c = 0xffff; m.s = -2; m.i = -3; m.l = -4; m.f = 5; m.d = 6; m.o = Mixed.NAME; m.v = 1L << 40;
        Mixed.sb = (byte) 200; Mixed.sc = (char) -1; Mixed.sf = 7; Mixed.sd = 8;
        System.out.println(m.copy() + " " + Mixed.sb + " " + (int) Mixed.sc + " " + (int) (Mixed.sf + Mixed.sd));

        boolean[] zs = {false, true}; byte[] bs = {0, -1}; char[] cs = {0, 0xffff}; short[] ss = {0, -1};
        float[] fs = {0, 2}; double[] ds = {0, 3}; long[] ls = {0, Long.MIN_VALUE};
        System.out.println(zs[1] + " " + bs[1] + " " + (int) cs[1] + " " + ss[1] + " " + (int) (fs[1] * ds[1]) + ls.clone()[1]);
        int[][][] cube = new int[2][3][];
        long[][][] full = new long[2][0][5];
        cube[1][2] = new int[] {9};
        System.out.println(cube[1].length + " " + cube[0][0] + cube[1][2][0] + full[1].length + cube.getClass().getName());

        for (Animal animal : new Animal[] {new Dog(), new Puppy()}) System.out.println(animal.both() + ((Named) animal).name());
        System.out.println(Named.kind() + new Stranger().call() + new Heir().call() + new Stranger().hidden());
        for (Object o : new Object[] {null, new D1(), new D7(), new D8(), new D9(), new Puppy(), new Dog[0], new Titled[0], new int[0],
                cube, cube[1], new D9[0], "text", new String[0]}) System.out.println(types(o));

        Object[] strings = new String[1], named = new Named[1], rows = new int[1][];
        attempt(() -> strings[0] = 1);
        attempt(() -> strings[1] = 1);
        attempt(() -> strings[0] = null);
        attempt(() -> named[0] = new Puppy());
        attempt(() -> named[0] = new D1());
        attempt(() -> rows[0] = new long[0]);
        attempt(() -> System.out.print((Integer) (Object) "text"));
        attempt(() -> System.out.print((Named) (Object) cube));
        attempt(() -> System.out.print((D9) new D8()));
        attempt(() -> System.out.print(new int[args.length - 5]));
        try { System.out.print(new byte[Integer.MAX_VALUE]); } catch (OutOfMemoryError e) { System.out.println(e); }
        attempt(() -> System.out.print(bs[-1]));
        attempt(() -> System.arraycopy(new Object[] {"a", 1}, 0, new String[2], 0, 1));
        attempt(() -> System.arraycopy(bs, 1, bs, 0, 2));
        attempt(() -> System.arraycopy(bs, 0, cs, 0, 0));
        attempt(() -> System.arraycopy(strings, 0, strings, -1, 0));
        System.out.println(new StringBuilder("interned ").append("early").toString().intern() == later());
        String fresh = new StringBuilder("never a ").append("literal").toString();
        System.out.println(fresh.intern() == fresh);
    }

    static String later() { return "interned early"; }
}
