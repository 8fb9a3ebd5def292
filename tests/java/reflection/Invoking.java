import static java.lang.invoke.MethodHandles.*;
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.*;
import java.nio.*;
import java.util.*;
import java.util.function.*;
import other.Guarded;

/** Method handles, their combinators, call sites, and variable handles that convert. */
public class Invoking extends Show {
    static final Lookup LOOKUP = lookup();
    static long total = 5;
    static String title;
    final int fixed = 1;
    short count;

    static int add(int a, int b) { return a + b; }
    static boolean isSmall(int a) { return a < 10; }
    static String join(String first, int... rest) { return first + Arrays.toString(rest); }
    static int fail(int a) { throw new IllegalStateException("at " + a); }
    public String toString() { return "invoking"; }

    static class Heir extends Guarded {
        protected String greet() { return "heir"; }
        static MethodHandle above() throws Exception { return lookup().findSpecial(Guarded.class, "greet", methodType(String.class), Heir.class); }
    }

    static MethodHandle own(String name, Class<?> result, Class<?>... parameters) throws Exception {
        return LOOKUP.findStatic(Invoking.class, name, methodType(result, parameters));
    }

    static void lookups(MethodHandle add) throws Throwable {
        show(() -> (int) add.invokeExact(1, 2) + " " + (double) add.invoke((byte) 1, (Object) 'a') + " " + add);
        show(() -> (long) add.invokeExact(1, 2));
        show(() -> add.invoke(1L, 2));
        fails(() -> add.invoke((Object) 1L, 2));
        fails(() -> add.invoke((Integer) null, 2));
        MethodHandle join = own("join", String.class, String.class, int[].class);
        show(() -> "" + join.invoke("a") + join.invoke("b", 1, 2) + join.invoke("c", new int[1]) + join.invokeWithArguments("d", 4));
        show(() -> LOOKUP.findVirtual(Object.class, "toString", methodType(String.class)).invoke(new Invoking()));
        show(() -> LOOKUP.findVirtual(List.class, "size", methodType(int.class)).bindTo(List.of(1)).invoke());
        show(() -> LOOKUP.findConstructor(StringBuilder.class, methodType(void.class, String.class)).invoke("new"));
        show(() -> Heir.above().invoke(new Heir()));
        LOOKUP.findStaticSetter(Invoking.class, "total", long.class).invoke(6);
        show(() -> LOOKUP.unreflectGetter(Invoking.class.getDeclaredField("total")).invoke());
        show(() -> own("absent", void.class, int.class));
        fails(() -> LOOKUP.findVirtual(Invoking.class, "add", add.type()));
        fails(() -> LOOKUP.findSetter(Invoking.class, "fixed", int.class));
        fails(() -> LOOKUP.findGetter(Guarded.class, "secret", int.class));
        fails(() -> publicLookup().findStatic(Invoking.class, "add", add.type()));
        fails(() -> privateLookupIn(String.class, LOOKUP));
        show(() -> privateLookupIn(Guarded.class, LOOKUP).findGetter(Guarded.class, "secret", int.class).invoke(Guarded.make()));
        show(() -> List.of(LOOKUP.revealDirect(add), LOOKUP, LOOKUP.in(Guarded.class), LOOKUP.in(Heir.class), publicLookup()));
    }

    static void combinators(MethodHandle add) throws Throwable {
        MethodHandle isSmall = own("isSmall", boolean.class, int.class), fail = own("fail", int.class, int.class);
        MethodHandle next = insertArguments(add, 1, 1), twice = permuteArguments(add, methodType(int.class, int.class), 0, 0);
        for (MethodHandle unary : List.of(filterReturnValue(next, twice), foldArguments(add, twice), guardWithTest(isSmall, next, fail),
                collectArguments(twice, 0, filterArguments(next, 0, twice)), tableSwitch(next, twice, fail, twice, twice),
                catchException(fail, RuntimeException.class, dropArguments(next, 0, Exception.class)),
                tryFinally(twice, dropArguments(add, 0, Throwable.class)), countedLoop(identity(int.class), null, add),
                whileLoop(identity(int.class), isSmall, add), doWhileLoop(identity(int.class), add, isSmall))) {
            show(() -> (int) unary.invokeExact(3) + " " + unary.invoke(12));
        }
        show(() -> iteratedLoop(null, constant(int.class, 100), add).invoke(List.of(1, 2)));
        show(() -> add.asSpreader(short[].class, 2).invoke(new short[] {1, 2}) + " " + invoker(methodType(long.class, int.class)).invoke(next, 1));
        show(() -> add.asSpreader(int[].class, 2).invoke(new int[3]));
        show(() -> explicitCastArguments(add, methodType(boolean.class, double.class, Object.class)).invoke(2.9, true));
        show(() -> arrayElementGetter(int[].class).invoke(arrayConstructor(int[].class).invoke(2), 2));
        fails(() -> filterReturnValue(isSmall, next));
        fails(() -> guardWithTest(next, next, next));

        MutableCallSite site = new MutableCallSite(next);
        SwitchPoint point = new SwitchPoint();
        MethodHandle guarded = point.guardWithTest(site.dynamicInvoker(), fail);
        site.setTarget(twice);
        show(() -> guarded.invoke(4));
        SwitchPoint.invalidateAll(new SwitchPoint[] {point});
        show(() -> guarded.invoke(4));
        show(() -> MethodHandleProxies.asInterfaceInstance(IntUnaryOperator.class, twice).andThen(n -> -n).applyAsInt(4));
        MethodType unary = next.type();
        CallSite factory = LambdaMetafactory.metafactory(LOOKUP, "applyAsInt", methodType(IntUnaryOperator.class, int.class), unary, add, unary);
        show(() -> ((IntUnaryOperator) factory.getTarget().invokeExact(40)).applyAsInt(2));
    }

    static void variables() throws Throwable {
        VarHandle sum = LOOKUP.findStaticVarHandle(Invoking.class, "total", long.class);
        VarHandle name = LOOKUP.findStaticVarHandle(Invoking.class, "title", String.class);
        VarHandle count = LOOKUP.findVarHandle(Invoking.class, "count", short.class);
        Invoking it = new Invoking();
        show(() -> (long) sum.getAndAdd(2L) + " " + (double) sum.getAndAdd('a') + " " + sum.compareAndSet((Object) 105, 0) + total);
        show(() -> name.compareAndSet(null, "x".repeat(2)) + title + count.getAndSet(it, (byte) -3) + (float) count.get(it));
        fails(() -> count.getAndSet(it, 70000));
        fails(() -> (long) sum.withInvokeExactBehavior().getAndAdd(1));
        fails(() -> name.getAndAdd("x"));
        fails(() -> LOOKUP.findVarHandle(Invoking.class, "fixed", int.class).getAndSet(it, 2));
        fails(() -> LOOKUP.findVarHandle(Invoking.class, "count", long.class));
        show(() -> count + " " + count.toMethodHandle(VarHandle.AccessMode.GET_AND_BITWISE_XOR).invoke(it, (short) 1) + it.count);
        byte[] bytes = {1, 2, 3, 4, 5, 6, 7, -8};
        VarHandle big = byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
        big.set(bytes, 1, -2);
        show(() -> text(bytes) + (int) big.get(bytes, 4) + " " + byteArrayViewVarHandle(double[].class, ByteOrder.LITTLE_ENDIAN).get(bytes, 0));
        show(() -> (int) big.get(bytes, 5));
        show(() -> (int) (char) byteBufferViewVarHandle(char[].class, ByteOrder.BIG_ENDIAN).get(ByteBuffer.wrap(bytes, 2, 4).slice(), 1));
    }

    public static void main(String[] arguments) throws Throwable {
        MethodHandle add = own("add", int.class, int.class, int.class);
        lookups(add);
        combinators(add);
        variables();
    }
}
