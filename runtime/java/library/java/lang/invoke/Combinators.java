package java.lang.invoke;

import static java.lang.invoke.MethodHandle.of;
import static java.lang.invoke.MethodType.methodType;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** The methods of {@code MethodHandles} that make handles from handles. Each checks the types that its body relies on. */
class Combinators {
    Combinators() {}

    /** A copy with {@code added} in place of so many values. */
    static Object[] splice(Object[] values, int position, int removed, Object[] added) {
        Object[] result = new Object[values.length - removed + added.length];
        System.arraycopy(values, 0, result, 0, position);
        System.arraycopy(added, 0, result, position, added.length);
        System.arraycopy(values, position + removed, result, position + added.length, values.length - position - removed);
        return result;
    }

    /** Calls a handle with as many values as it takes, from a position on. */
    static Object callWith(MethodHandle handle, Object[] values, int position) throws Throwable {
        int count = handle.type.parameterCount();
        return handle.call(count == values.length ? values : Arrays.copyOfRange(values, position, position + count));
    }

    /** Whether a handle's parameters are those of a list, from a position on. */
    static boolean takes(MethodHandle handle, List<Class<?>> types, int position) {
        int end = position + handle.type.parameterCount();
        return position >= 0 && end <= types.size() && types.subList(position, end).equals(handle.type.parameterList());
    }

    static void require(boolean holds, String what, Object one, Object other) {
        if (!holds) throw new IllegalArgumentException(what + ": " + one + ", " + other);
    }

    /** A handle's result as arguments: one, or none for {@code void}. */
    static Object[] resultOf(MethodHandle handle, Object value) { return handle.type.returnType() == void.class ? new Object[0] : new Object[] {value}; }

    static List<Class<?>> resultType(MethodHandle handle) {
        return handle.type.returnType() == void.class ? List.of() : List.of(handle.type.returnType());
    }

    // Values.

    public static MethodHandle constant(Class<?> type, Object value) {
        if (type == void.class) throw new IllegalArgumentException("void type");
        Object converted = Conversions.convert(value, type, false);
        return of(methodType(type), arguments -> converted);
    }

    public static MethodHandle identity(Class<?> type) { return of(methodType(type, type), arguments -> arguments[0]); }
    public static MethodHandle zero(Class<?> type) { return empty(methodType(type)); }

    public static MethodHandle empty(MethodType type) {
        Object zero = Conversions.zero(type.returnType());
        return of(type, arguments -> zero);
    }

    public static MethodHandle throwException(Class<?> result, Class<? extends Throwable> exception) {
        return of(methodType(result, exception.asSubclass(Throwable.class)), arguments -> { throw (Throwable) arguments[0]; });
    }

    // Arrays.

    static Class<?> elementOf(Class<?> array) {
        if (!array.isArray()) throw new IllegalArgumentException("not an array: " + array);
        return array.getComponentType();
    }

    public static MethodHandle arrayConstructor(Class<?> array) {
        Class<?> element = elementOf(array);
        return of(methodType(array, int.class), arguments -> Array.newInstance(element, (Integer) arguments[0]));
    }

    public static MethodHandle arrayLength(Class<?> array) {
        return of(methodType(int.class, elementOf(array).arrayType()), arguments -> Array.getLength(arguments[0]));
    }

    public static MethodHandle arrayElementGetter(Class<?> array) { return VarHandle.ofElements(array).toMethodHandle(VarHandle.AccessMode.GET); }
    public static MethodHandle arrayElementSetter(Class<?> array) { return VarHandle.ofElements(array).toMethodHandle(VarHandle.AccessMode.SET); }

    // Invokers.

    private static Object[] rest(Object[] arguments) { return Arrays.copyOfRange(arguments, 1, arguments.length); }

    public static MethodHandle exactInvoker(MethodType type) {
        return of(type.insertParameterTypes(0, MethodHandle.class), arguments -> ((MethodHandle) arguments[0]).callExact(type, rest(arguments)));
    }

    public static MethodHandle invoker(MethodType type) {
        return of(type.insertParameterTypes(0, MethodHandle.class), arguments -> ((MethodHandle) arguments[0]).callAdapted(type, rest(arguments)));
    }

    public static MethodHandle spreadInvoker(MethodType type, int leading) {
        if (leading < 0 || leading > type.parameterCount()) throw new IllegalArgumentException("bad argument count: " + leading);
        return invoker(type).asSpreader(Object[].class, type.parameterCount() - leading);
    }

    public static MethodHandle varHandleInvoker(VarHandle.AccessMode mode, MethodType type) {
        return of(type.insertParameterTypes(0, VarHandle.class),
                arguments -> ((VarHandle) arguments[0]).access(mode.methodName(), type, rest(arguments)));
    }

    public static MethodHandle varHandleExactInvoker(VarHandle.AccessMode mode, MethodType type) {
        return of(type.insertParameterTypes(0, VarHandle.class),
                arguments -> ((VarHandle) arguments[0]).toMethodHandle(mode).callExact(type, rest(arguments)));
    }

    // Arguments and results.

    public static MethodHandle explicitCastArguments(MethodHandle target, MethodType type) {
        if (type.parameterCount() != target.type.parameterCount()) {
            throw new WrongMethodTypeException("cannot explicitly cast " + target + " to " + type);
        }
        return type == target.type ? target : Conversions.adapter(target, type, true);
    }

    public static MethodHandle permuteArguments(MethodHandle target, MethodType type, int... reorder) {
        int[] order = reorder.clone();
        require(type.returnType() == target.type.returnType(), "return types do not match", target.type, type);
        require(order.length == target.type.parameterCount(), "old type parameter count and reorder array length do not match",
                target.type, Arrays.toString(order));
        for (int i = 0; i < order.length; i++) {
            require(order[i] >= 0 && order[i] < type.parameterCount(), "index is out of bounds for new type", order[i], type);
            require(type.parameterType(order[i]) == target.type.parameterType(i), "parameter types do not match after reorder", target.type, type);
        }
        return of(type, arguments -> {
            Object[] permuted = new Object[order.length];
            for (int i = 0; i < order.length; i++) permuted[i] = arguments[order[i]];
            return target.call(permuted);
        });
    }

    public static MethodHandle insertArguments(MethodHandle target, int position, Object... values) {
        int left = target.type.parameterCount() - values.length;
        if (left < 0) throw new IllegalArgumentException("too many values to insert");
        if (position < 0 || position > left) throw new IllegalArgumentException("no argument type to append");
        Object[] bound = new Object[values.length];
        for (int i = 0; i < bound.length; i++) bound[i] = Conversions.convert(values[i], target.type.parameterType(position + i), false);
        return of(target.type.dropParameterTypes(position, position + bound.length), arguments -> target.call(splice(arguments, position, 0, bound)));
    }

    public static MethodHandle dropArguments(MethodHandle target, int position, List<Class<?>> types) {
        return dropArguments(target, position, types.toArray(new Class<?>[0]));
    }

    public static MethodHandle dropArguments(MethodHandle target, int position, Class<?>... types) {
        if (position < 0 || position > target.type.parameterCount()) throw new IllegalArgumentException("no argument type to remove");
        int count = types.length;
        Object[] none = {};
        return count == 0 ? target : of(target.type.insertParameterTypes(position, types), arguments -> target.call(splice(arguments, position, count, none)));
    }

    public static MethodHandle dropArgumentsToMatch(MethodHandle target, int skip, List<Class<?>> types, int position) {
        List<Class<?>> own = target.type.parameterList();
        int end = position + own.size() - skip;
        boolean fits = skip >= 0 && skip <= own.size() && position >= 0 && end <= types.size();
        require(fits && types.subList(position, end).equals(own.subList(skip, own.size())), "argument lists differ", own, types);
        return dropArguments(dropArguments(target, own.size(), types.subList(end, types.size())), skip, types.subList(0, position));
    }

    public static MethodHandle dropReturn(MethodHandle target) { return target.asType(target.type.changeReturnType(void.class)); }

    public static MethodHandle filterArguments(MethodHandle target, int position, MethodHandle... filters) {
        if (position + filters.length > target.type.parameterCount()) throw new IllegalArgumentException("too many filters");
        MethodHandle result = target;
        for (int i = filters.length - 1; i >= 0; i--) {
            if (filters[i] == null) continue;
            MethodType filter = filters[i].type;
            boolean fits = filter.parameterCount() == 1 && filter.returnType() == target.type.parameterType(position + i);
            require(fits, "target and filter types do not match", target.type, filter);
            result = collectArguments(result, position + i, filters[i]);
        }
        return result;
    }

    public static MethodHandle collectArguments(MethodHandle target, int position, MethodHandle filter) {
        int end = position + resultType(filter).size(), count = filter.type.parameterCount();
        require(position >= 0 && end <= target.type.parameterCount(), "position is out of range for target", target, position);
        require(target.type.parameterList().subList(position, end).equals(resultType(filter)), "target and filter types do not match",
                target.type, filter.type);
        return of(target.type.dropParameterTypes(position, end).insertParameterTypes(position, filter.type.parameterList()),
                arguments -> target.call(splice(arguments, position, count, resultOf(filter, callWith(filter, arguments, position)))));
    }

    public static MethodHandle filterReturnValue(MethodHandle target, MethodHandle filter) {
        require(filter.type.parameterList().equals(resultType(target)), "target and filter types do not match", target.type, filter.type);
        return collectArguments(filter, 0, target);
    }

    public static MethodHandle foldArguments(MethodHandle target, MethodHandle combiner) { return foldArguments(target, 0, combiner); }

    public static MethodHandle foldArguments(MethodHandle target, int position, MethodHandle combiner) {
        List<Class<?>> types = target.type.parameterList();
        int end = position + resultType(combiner).size();
        boolean fits = position >= 0 && takes(combiner, types, end) && types.subList(position, end).equals(resultType(combiner));
        require(fits, "target and combiner types must match", target.type, combiner.type);
        return of(target.type.dropParameterTypes(position, end),
                arguments -> target.call(splice(arguments, position, 0, resultOf(combiner, callWith(combiner, arguments, position)))));
    }

    // Control.

    public static MethodHandle guardWithTest(MethodHandle test, MethodHandle target, MethodHandle fallback) {
        require(target.type == fallback.type, "target and fallback types must match", target.type, fallback.type);
        if (test.type.returnType() != boolean.class) throw new IllegalArgumentException("guard type is not a predicate " + test.type);
        require(takes(test, target.type.parameterList(), 0), "target and test types must match", target.type, test.type);
        return of(target.type, arguments -> ((Boolean) callWith(test, arguments, 0) ? target : fallback).call(arguments));
    }

    public static MethodHandle catchException(MethodHandle target, Class<? extends Throwable> caught, MethodHandle handler) {
        MethodType own = handler.type;
        caught.asSubclass(Throwable.class);
        if (own.parameterCount() == 0 || !own.parameterType(0).isAssignableFrom(caught)) {
            throw new IllegalArgumentException("handler does not accept exception type " + caught);
        }
        boolean fits = takes(handler, target.type.insertParameterTypes(0, own.parameterType(0)).parameterList(), 0);
        require(fits && own.returnType() == target.type.returnType(), "target and handler types must match", target.type, own);
        return of(target.type, arguments -> {
            try {
                return target.call(arguments);
            } catch (Throwable exception) {
                if (!caught.isInstance(exception)) throw exception;
                return callWith(handler, splice(arguments, 0, 0, new Object[] {exception}), 0);
            }
        });
    }

    public static MethodHandle tryFinally(MethodHandle target, MethodHandle cleanup) {
        MethodType own = cleanup.type, full = target.type.insertParameterTypes(0, resultType(target));
        boolean fits = own.returnType() == full.returnType() && own.parameterCount() > resultType(target).size()
                && Throwable.class.isAssignableFrom(own.parameterType(0));
        fits = fits && takes(cleanup, full.insertParameterTypes(0, own.parameterType(0)).parameterList(), 0);
        require(fits, "target and cleanup types must match", target.type, own);
        return of(target.type, arguments -> {
            Object result = Conversions.zero(own.returnType());
            Throwable thrown = null;
            try {
                result = target.call(arguments);
            } catch (Throwable exception) {
                thrown = exception;
            }
            Object[] outcome = splice(resultOf(target, result), 0, 0, new Object[] {own.parameterType(0).cast(thrown)});
            result = callWith(cleanup, splice(arguments, 0, 0, outcome), 0);
            if (thrown != null) throw thrown;
            return result;
        });
    }

    public static MethodHandle tableSwitch(MethodHandle fallback, MethodHandle... targets) {
        MethodHandle[] cases = targets.clone();
        MethodType type = fallback.type;
        if (cases.length == 0) throw new IllegalArgumentException("Not enough cases: []");
        if (type.parameterCount() == 0 || type.parameterType(0) != int.class) {
            throw new IllegalArgumentException("Case actions must have int as leading parameter: " + Arrays.toString(cases));
        }
        for (MethodHandle each : cases) require(each.type == type, "Case actions must have the same type", type, each.type);
        return of(type, arguments -> {
            int key = (Integer) arguments[0];
            return (key >= 0 && key < cases.length ? cases[key] : fallback).call(arguments);
        });
    }

    public static MethodHandle loop(MethodHandle[]... clauses) { return Loops.general(clauses); }

    public static MethodHandle whileLoop(MethodHandle init, MethodHandle test, MethodHandle body) {
        return loop(new MethodHandle[] {null, null, Objects.requireNonNull(test), Loops.passOn(body)}, new MethodHandle[] {init, body});
    }

    public static MethodHandle doWhileLoop(MethodHandle init, MethodHandle body, MethodHandle test) {
        return loop(new MethodHandle[] {init, body, Objects.requireNonNull(test), Loops.passOn(body)});
    }

    public static MethodHandle countedLoop(MethodHandle count, MethodHandle init, MethodHandle body) {
        return countedLoop(empty(count.type), count, init, body);
    }

    public static MethodHandle countedLoop(MethodHandle start, MethodHandle end, MethodHandle init, MethodHandle body) {
        return Loops.counted(start, end, init, body);
    }

    public static MethodHandle iteratedLoop(MethodHandle iterator, MethodHandle init, MethodHandle body) {
        return Loops.iterated(iterator, init, body);
    }
}
