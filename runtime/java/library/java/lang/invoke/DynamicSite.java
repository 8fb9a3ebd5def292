package java.lang.invoke;

import static java.lang.invoke.MethodHandleInfo.*;

import java.lang.invoke.MethodHandles.Lookup;

/** What a call site or a constant has been linked to (JVMS 5.4.3.6). The classes that handle_sites.py makes have one each. */
public final class DynamicSite {
    private volatile boolean isLinked;
    private Object value;
    private LinkageError failure;

    public boolean isLinked() { return isLinked; }

    /** Of threads that link at once, the first wins. */
    private synchronized void settle(Object outcome, LinkageError error) {
        if (isLinked) return;
        value = outcome;
        failure = error;
        isLinked = true;
    }

    public void link(Object constant) { settle(constant, null); }

    public Object value() {
        if (failure != null) throw failure;
        return value;
    }

    public Object call(Object[] arguments) throws Throwable { return ((CallSite) value()).getTargetVolatile().call(arguments); }

    public static MethodType type(Class<?> result, Object[] parameters) {
        return MethodType.methodType(result, java.util.Arrays.copyOf(parameters, parameters.length, Class[].class));
    }

    /** A constant handle. The type is a field's class, or a method's {@code MethodType}. */
    public static MethodHandle handle(Class<?> user, int kind, Class<?> owner, String name, Object type) {
        Lookup lookup = MethodHandles.lookupIn(user);
        try {
            switch (kind) {
                case REF_invokeStatic: return lookup.findStatic(owner, name, (MethodType) type);
                case REF_invokeSpecial: return lookup.findSpecial(owner, name, (MethodType) type, user);
                case REF_newInvokeSpecial: return lookup.findConstructor(owner, (MethodType) type);
                case REF_invokeVirtual, REF_invokeInterface: return lookup.findVirtual(owner, name, (MethodType) type);
                default: return lookup.findField(kind, owner, name, (Class<?>) type);
            }
        } catch (ReflectiveOperationException cause) {
            throw MethodHandleNatives.mapLookupExceptionToError(cause);
        }
    }

    /** The type is a call site's {@code MethodType}, or a constant's class. */
    public void bootstrap(Class<?> user, MethodHandle method, String name, Object type, Object[] constants) {
        Object[] leading = {MethodHandles.lookupIn(user), name, type};
        try {
            Object outcome = method.invokeWithArguments(Combinators.splice(constants, 0, 0, leading));
            if (type instanceof Class<?> wanted) outcome = Conversions.convert(outcome, wanted, false);
            else if (((CallSite) outcome).type() != type) throw new WrongMethodTypeException(((CallSite) outcome).target + " should be of type " + type);
            link(outcome);
        } catch (LinkageError error) {
            settle(null, error);
        } catch (Error error) {
            throw error;
        } catch (Throwable exception) {
            settle(null, new BootstrapMethodError("bootstrap method initialization exception", exception));
        }
    }
}
