package java.lang.invoke;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;

/** A variable handle's access modes as method handles, through which go the accesses that need conversions. */
final class Accesses {
    private enum Operation {
        LOAD(0, VarHandle.READS, ' '), STORE(1, VarHandle.WRITES, ' '), SWAP(1, VarHandle.SWAPS, '='), ADD(1, VarHandle.ADDS, '+'),
        AND(1, VarHandle.COMBINES_BITS, '&'), OR(1, VarHandle.COMBINES_BITS, '|'), XOR(1, VarHandle.COMBINES_BITS, '^'),
        EXCHANGE(2, VarHandle.SWAPS, ' '), REPLACE(2, VarHandle.SWAPS, ' ');

        final int valueCount, level;
        final char operator;

        Operation(int valueCount, int level, char operator) {
            this.valueCount = valueCount;
            this.level = level;
            this.operator = operator;
        }

        static Operation of(String mode) {
            if (mode.startsWith("set")) return STORE;
            if (mode.startsWith("getAndBitwise")) return mode.contains("Xor") ? XOR : mode.contains("Or") ? OR : AND;
            if (mode.startsWith("get")) return mode.startsWith("getAndSet") ? SWAP : mode.startsWith("getAndAdd") ? ADD : LOAD;
            return mode.contains("Exchange") ? EXCHANGE : REPLACE;
        }
    }

    private final VarHandle variable;
    private final HashMap<String, MethodHandle> handles = new HashMap<>();

    Accesses(VarHandle variable) { this.variable = variable; }

    boolean supports(String mode) { return variable.allows(Operation.of(mode).level); }

    synchronized MethodHandle handle(String mode) {
        if (!handles.containsKey(mode)) handles.put(mode, make(mode, Operation.of(mode)));
        return handles.get(mode);
    }

    private MethodHandle make(String mode, Operation operation) {
        List<Class<?>> coordinates = variable.coordinateTypes();
        Class<?> result = operation == Operation.STORE ? void.class : operation == Operation.REPLACE ? boolean.class : variable.type;
        MethodType type = MethodType.methodType(result, coordinates).appendParameterTypes(Collections.nCopies(operation.valueCount, variable.type));
        int first = coordinates.size();
        boolean isFenced = mode.equals("setVolatile");
        return MethodHandle.of(type, arguments -> {
            if (!variable.allows(operation.level)) throw new UnsupportedOperationException();
            Object object = first > 0 ? arguments[0] : null;
            int index = first > 1 ? (Integer) arguments[1] : 0;
            Object value = operation == Operation.LOAD ? null : arguments[first], last = operation.valueCount == 2 ? arguments[first + 1] : null;
            Object outcome = variable.kind == 'L' ? onReference(operation, object, index, value, last) : onBits(operation, object, index, value, last);
            if (isFenced) VM.fence();
            return outcome;
        });
    }

    private Object onReference(Operation operation, Object object, int index, Object value, Object last) {
        switch (operation) {
            case LOAD: return variable.load(object, index);
            case SWAP: return variable.swap(object, index, value);
            case EXCHANGE: return variable.exchange(object, index, value, last);
            case REPLACE: return variable.replace(object, index, value, last);
            default:
                variable.store(object, index, value);
                return null;
        }
    }

    private Object onBits(Operation operation, Object object, int index, Object value, Object last) {
        char kind = variable.kind;
        switch (operation) {
            case LOAD: return variable.load(object, index);
            case EXCHANGE: return variable.box(variable.exchange(object, index, kind, Primitives.bits(value), Primitives.bits(last)));
            case REPLACE: return variable.replace(object, index, kind, Primitives.bits(value), Primitives.bits(last));
            case STORE:
                variable.store(object, index, kind, Primitives.bits(value));
                return null;
            default: return variable.box(variable.update(object, index, kind, operation.operator, Primitives.bits(value)));
        }
    }
}
