package java.lang.invoke;

import static java.lang.invoke.Combinators.*;
import static java.lang.invoke.MethodType.methodType;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;

/** The loops of {@code MethodHandles}. Each part of one takes a prefix of the loop's variables and then its arguments. */
final class Loops {
    /** Any part may be null. A clause without a variable has the index -1. */
    private record Clause(MethodHandle init, MethodHandle step, MethodHandle test, MethodHandle finish, int variable) {}

    private Loops() {}

    static MethodHandle passOn(MethodHandle body) {
        return body.type.returnType() == void.class ? zero(void.class) : identity(body.type.returnType());
    }

    /** The longer of a list and a handle's parameters from a position on. */
    private static List<Class<?>> longer(List<Class<?>> types, MethodHandle handle, int position) {
        int count = handle == null ? 0 : handle.type.parameterCount();
        return count - position > types.size() ? handle.type.parameterList().subList(position, count) : types;
    }

    private static void check(MethodHandle part, Class<?> result, List<Class<?>> types) {
        if (part == null) return;
        require(part.type.returnType() == result && takes(part, types, 0), "a part of the loop does not fit the others", part.type, types);
    }

    private static Object initial(MethodHandle init, Class<?> type, Object[] arguments) throws Throwable {
        return init == null ? Conversions.zero(type) : callWith(init, arguments, 0);
    }

    static MethodHandle general(MethodHandle[][] given) {
        if (given == null || given.length == 0) throw new IllegalArgumentException("null or no clauses passed");
        List<Clause> clauses = new ArrayList<>();
        List<Class<?>> variables = new ArrayList<>(), parameters = List.of();
        for (MethodHandle[] each : given) {
            if (each == null || each.length > 4) throw new IllegalArgumentException("a clause is an array of at most 4 handles");
            MethodHandle[] parts = Arrays.copyOf(each, 4);
            MethodHandle typed = parts[0] != null ? parts[0] : parts[1];
            boolean hasVariable = typed != null && variables.addAll(resultType(typed));
            clauses.add(new Clause(parts[0], parts[1], parts[2], parts[3], hasVariable ? variables.size() - 1 : -1));
        }
        Class<?> result = void.class;
        boolean ends = false;
        for (Clause clause : clauses) {
            parameters = longer(longer(parameters, clause.init, 0), clause.step, variables.size());
            parameters = longer(longer(parameters, clause.test, variables.size()), clause.finish, variables.size());
            if (clause.finish != null) result = clause.finish.type.returnType();
            ends |= clause.test != null;
        }
        if (!ends) throw new IllegalArgumentException("no predicate found");
        MethodType type = methodType(result, parameters);
        List<Class<?>> state = type.insertParameterTypes(0, variables).parameterList();
        for (Clause clause : clauses) {
            Class<?> variable = clause.variable < 0 ? void.class : variables.get(clause.variable);
            check(clause.init, variable, parameters);
            check(clause.step, variable, state);
            check(clause.test, boolean.class, state);
            check(clause.finish, result, state);
        }
        return MethodHandle.of(type, arguments -> run(clauses, variables, type.returnType(), arguments));
    }

    private static Object run(List<Clause> clauses, List<Class<?>> variables, Class<?> result, Object[] arguments) throws Throwable {
        Object[] state = splice(arguments, 0, 0, new Object[variables.size()]);
        for (Clause clause : clauses) {
            Object value = initial(clause.init, clause.variable < 0 ? void.class : variables.get(clause.variable), arguments);
            if (clause.variable >= 0) state[clause.variable] = value;
        }
        while (true) {
            for (Clause clause : clauses) {
                Object value = clause.step == null ? null : callWith(clause.step, state, 0);
                if (clause.step != null && clause.variable >= 0) state[clause.variable] = value;
                if (clause.test != null && !(Boolean) callWith(clause.test, state, 0)) return initial(clause.finish, result, state);
            }
        }
    }

    /** The type of a loop whose body takes its own last result, then an item, and then the loop's arguments. */
    private static MethodType typeOf(MethodHandle init, MethodHandle body, List<Class<?>> otherwise) {
        int leading = resultType(body).size() + 1;
        List<Class<?>> own = body.type.parameterList();
        require(own.size() >= leading && own.subList(0, leading - 1).equals(resultType(body)), "the body does not take its result", body, own);
        MethodType type = methodType(body.type.returnType(), own.size() > leading ? own.subList(leading, own.size()) : otherwise);
        check(init, type.returnType(), type.parameterList());
        return type;
    }

    private static Class<?> itemType(MethodHandle body) { return body.type.parameterType(resultType(body).size()); }

    private static Object turn(MethodHandle body, Object last, Object item, Object[] arguments) throws Throwable {
        return callWith(body, splice(arguments, 0, 0, splice(new Object[] {item}, 0, 0, resultOf(body, last))), 0);
    }

    static MethodHandle counted(MethodHandle start, MethodHandle end, MethodHandle init, MethodHandle body) {
        MethodType type = typeOf(init, body, end.type.parameterList());
        require(itemType(body) == int.class && start.type.returnType() == int.class, "the counter is no int", start, body);
        check(start, int.class, type.parameterList());
        check(end, int.class, type.parameterList());
        return MethodHandle.of(type, arguments -> {
            int limit = (Integer) callWith(end, arguments, 0);
            Object value = initial(init, type.returnType(), arguments);
            for (int i = (Integer) callWith(start, arguments, 0); i < limit; i++) value = turn(body, value, i, arguments);
            return value;
        });
    }

    static MethodHandle iterated(MethodHandle iterator, MethodHandle init, MethodHandle body) {
        MethodType type = typeOf(init, body, iterator == null ? List.of(Iterable.class) : iterator.type.parameterList());
        boolean iterates = iterator == null ? Iterable.class.isAssignableFrom(type.parameterType(0))
                : Iterator.class.isAssignableFrom(iterator.type.returnType()) && takes(iterator, type.parameterList(), 0);
        require(iterates, "the loop has nothing to iterate over", iterator, type);
        return MethodHandle.of(type, arguments -> {
            Iterator<?> items = iterator == null ? ((Iterable<?>) arguments[0]).iterator() : (Iterator<?>) callWith(iterator, arguments, 0);
            Object value = initial(init, type.returnType(), arguments);
            while (items.hasNext()) value = turn(body, value, Conversions.convert(items.next(), itemType(body), false), arguments);
            return value;
        });
    }
}
