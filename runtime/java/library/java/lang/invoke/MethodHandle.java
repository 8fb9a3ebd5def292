package java.lang.invoke;

import java.lang.constant.Constable;
import java.lang.constant.MethodHandleDesc;
import java.lang.reflect.Array;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * A function of boxed arguments. The JDK's handles generate classes, through some ten thousand methods that JET would
 * have to compile first. handle_sites.py turns a call of {@code invoke} or {@code invokeExact} into a call of this class.
 */
public abstract class MethodHandle implements Constable {
    interface Body {
        Object call(Object[] arguments) throws Throwable;
    }

    final MethodType type;
    private MethodHandle lastAdapted;

    MethodHandle(MethodType type) { this.type = type; }

    static MethodHandle of(MethodType type, Body body) {
        return new MethodHandle(type) {
            Object call(Object[] arguments) throws Throwable { return body.call(arguments); }
        };
    }

    /**
     * Each argument is of exactly its parameter's type, or of its box, and so is the result; that of {@code void} is null.
     * Compiled code trusts this. Nobody changes the array.
     */
    abstract Object call(Object[] arguments) throws Throwable;

    public final Object callExact(MethodType site, Object[] arguments) throws Throwable {
        if (site == type) return call(arguments);
        throw new WrongMethodTypeException((Release.FEATURE < 21 ? "expected " : "handle's method type ") + type + " but found " + site);
    }

    public final Object callAdapted(MethodType site, Object[] arguments) throws Throwable { return asType(site).call(arguments); }

    // Only reflection gets here.
    public final Object invokeExact(Object... arguments) throws Throwable { throw notReflectively("invokeExact"); }
    public final Object invoke(Object... arguments) throws Throwable { throw notReflectively("invoke"); }

    private static RuntimeException notReflectively(String name) {
        return new UnsupportedOperationException("cannot reflectively invoke MethodHandle." + name);
    }

    public Object invokeWithArguments(Object... arguments) throws Throwable {
        Object[] own = arguments == null ? new Object[0] : java.util.Arrays.copyOf(arguments, arguments.length, Object[].class);
        return callAdapted(MethodType.genericMethodType(own.length), own);
    }

    public Object invokeWithArguments(List<?> arguments) throws Throwable { return invokeWithArguments(arguments.toArray()); }

    public MethodType type() { return type; }
    public String toString() { return "MethodHandle" + type; }
    public Optional<MethodHandleDesc> describeConstable() { return Optional.empty(); }

    /** Null unless it is a lookup's handle for a member. */
    DirectHandle direct() { return null; }

    public final MethodHandle asType(MethodType wanted) {
        if (wanted == type) return this;
        MethodHandle known = lastAdapted;
        return known != null && known.type == wanted ? known : (lastAdapted = adapt(wanted));
    }

    MethodHandle adapt(MethodType wanted) {
        if (!type.isConvertibleTo(wanted)) throw new WrongMethodTypeException("cannot convert " + this + " to " + wanted);
        return Conversions.adapter(this, wanted, false);
    }

    public MethodHandle bindTo(Object receiver) {
        return Combinators.insertArguments(this, 0, new Object[] {type.leadingReferenceParameter().cast(receiver)});
    }

    private static Class<?> elementOf(Class<?> array, int length) {
        if (!array.isArray()) throw new IllegalArgumentException("not an array type: " + array);
        if (length < 0 || length > MethodType.MAX_JVM_ARITY) throw new IllegalArgumentException("array length is not legal: " + length);
        return array.getComponentType();
    }

    public MethodHandle asSpreader(Class<?> array, int length) { return asSpreader(type.parameterCount() - length, array, length); }

    public MethodHandle asSpreader(int position, Class<?> array, int length) {
        Class<?> element = elementOf(array, length);
        if (position < 0 || position + length > type.parameterCount()) throw new IllegalArgumentException("bad spread position");
        MethodType rest = type.dropParameterTypes(position, position + length);
        MethodHandle target = asFixedArity().asType(rest.insertParameterTypes(position, Collections.nCopies(length, element)));
        return of(rest.insertParameterTypes(position, array), arguments -> {
            Object given = arguments[position];
            if (given == null && length > 0) throw new NullPointerException("null array reference");
            if (given != null && Array.getLength(given) != length) throw new IllegalArgumentException("array is not of length " + length);
            Object[] elements = new Object[length];
            for (int i = 0; i < length; i++) elements[i] = Array.get(given, i);
            return target.call(Combinators.splice(arguments, position, 1, elements));
        });
    }

    public MethodHandle asCollector(Class<?> array, int length) { return asCollector(type.parameterCount() - 1, array, length); }

    private void checkCollects(int position, Class<?> array) {
        if (position < 0 || position >= type.parameterCount() || !type.parameterType(position).isAssignableFrom(array)) {
            throw new IllegalArgumentException("array type not assignable to argument: " + this + ", " + array);
        }
    }

    public MethodHandle asCollector(int position, Class<?> array, int length) {
        Class<?> element = elementOf(array, length);
        checkCollects(position, array);
        MethodType rest = type.dropParameterTypes(position, position + 1);
        return of(rest.insertParameterTypes(position, Collections.nCopies(length, element)), arguments -> {
            Object collected = Array.newInstance(element, length);
            for (int i = 0; i < length; i++) Array.set(collected, i, arguments[position + i]);
            return call(Combinators.splice(arguments, position, length, new Object[] {collected}));
        });
    }

    public boolean isVarargsCollector() { return false; }
    public MethodHandle asFixedArity() { return this; }

    public MethodHandle withVarargs(boolean wanted) {
        return wanted == isVarargsCollector() ? this : wanted ? asVarargsCollector(type.lastParameterType()) : asFixedArity();
    }

    public MethodHandle asVarargsCollector(Class<?> array) {
        elementOf(array, 0);
        checkCollects(type.parameterCount() - 1, array);
        return new VarargsCollector(asFixedArity(), array);
    }

    private static final class VarargsCollector extends MethodHandle {
        private final MethodHandle target;
        private final Class<?> array;

        VarargsCollector(MethodHandle target, Class<?> array) {
            super(target.type);
            this.target = target;
            this.array = array;
        }

        Object call(Object[] arguments) throws Throwable { return target.call(arguments); }
        DirectHandle direct() { return target.direct(); }
        public Optional<MethodHandleDesc> describeConstable() { return target.describeConstable(); }
        public boolean isVarargsCollector() { return true; }
        public MethodHandle asFixedArity() { return target; }

        MethodHandle adapt(MethodType wanted) {
            int last = type.parameterCount() - 1, count = wanted.parameterCount() - last;
            if (count == 1 && type.parameterType(last).isAssignableFrom(wanted.parameterType(last))) return target.asType(wanted);
            if (count < 0) throw new WrongMethodTypeException("cannot convert " + this + " to " + wanted);
            return target.asCollector(array, count).asType(wanted);
        }
    }
}
