package java.lang.invoke;

import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.MethodHandleDesc;
import java.lang.reflect.Member;
import java.util.Objects;
import java.util.Optional;
import static java.lang.invoke.MethodHandleInfo.*;

/** A handle that does to a member what one instruction would. Its kind is a {@code REF_} constant. */
final class DirectHandle extends MethodHandle {
    final int kind;
    final Slot slot;

    /** The receiver is of the class {@code holder}, which is the member's or one under it. */
    DirectHandle(int kind, Slot slot, Class<?> holder) {
        super(slot.isStatic() || kind == REF_newInvokeSpecial ? ownType(kind, slot) : ownType(kind, slot).insertParameterTypes(0, holder));
        this.kind = kind;
        this.slot = slot;
        if (slot instanceof MethodSlot method) method.requireCode();
    }

    /** Without the receiver. */
    private static MethodType ownType(int kind, Slot slot) {
        if (slot instanceof MethodSlot method) {
            return MethodType.methodType(kind == REF_newInvokeSpecial ? slot.owner : method.returnType(), method.parameterTypes());
        }
        Class<?> type = ((FieldSlot) slot).type();
        return kind <= REF_getStatic ? MethodType.methodType(type) : MethodType.methodType(void.class, type);
    }

    Object call(Object[] arguments) throws Throwable {
        if (kind == REF_newInvokeSpecial) return ((MethodSlot) slot).construct(arguments);
        Object receiver = slot.isStatic() ? null : Objects.requireNonNull(arguments[0]);
        if (slot.isStatic()) Members.initialize(slot.owner);
        if (slot instanceof FieldSlot field) {
            if (kind <= REF_getStatic) return field.get(receiver);
            field.set(receiver, arguments[arguments.length - 1]);
            return null;
        }
        MethodSlot method = (MethodSlot) slot;
        if (receiver == null) return method.call(null, arguments);
        Object[] rest = new Object[arguments.length - 1];
        System.arraycopy(arguments, 1, rest, 0, rest.length);
        return kind == REF_invokeSpecial ? method.call(receiver, rest) : method.dispatch(receiver, rest);
    }

    DirectHandle direct() { return this; }

    Member reflected() { return slot instanceof FieldSlot field ? field.reflected() : ((MethodSlot) slot).reflected(); }

    public Optional<MethodHandleDesc> describeConstable() {
        var sort = DirectMethodHandleDesc.Kind.valueOf(kind, slot.owner.isInterface());
        return slot.owner.describeConstable().map(owner -> MethodHandleDesc.of(sort, owner, slot.name, slot.descriptor));
    }

    MethodHandleInfo info() {
        return new MethodHandleInfo() {
            public int getReferenceKind() { return kind; }
            public Class<?> getDeclaringClass() { return slot.owner; }
            public String getName() { return slot.name; }
            public int getModifiers() { return slot.modifiers; }
            public String toString() { return MethodHandleInfo.toString(kind, slot.owner, slot.name, getMethodType()); }
            public <T extends Member> T reflectAs(Class<T> expected, MethodHandles.Lookup lookup) { return expected.cast(reflected()); }

            public MethodType getMethodType() {
                return kind == REF_newInvokeSpecial ? type.changeReturnType(void.class) : ownType(kind, slot);
            }
        };
    }
}
