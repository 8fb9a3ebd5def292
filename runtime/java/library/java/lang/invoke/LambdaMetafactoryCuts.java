package java.lang.invoke;

import java.lang.invoke.MethodHandles.Lookup;
import java.util.LinkedHashSet;
import java.util.Set;

/** For programs that call it themselves. The compiler expands the call sites that name it. */
final class LambdaMetafactoryCuts {
    static CallSite metafactory(Lookup caller, String name, MethodType factory, MethodType erased, MethodHandle body, MethodType promised)
            throws LambdaConversionException {
        return altMetafactory(caller, name, factory, erased, body, promised, 0);
    }

    static CallSite altMetafactory(Lookup caller, String name, MethodType factory, Object... rest) throws LambdaConversionException {
        if (!caller.hasFullPrivilegeAccess()) throw new LambdaConversionException("Invalid caller: " + caller.lookupClass().getName());
        if (!factory.returnType().isInterface()) throw new LambdaConversionException(factory.returnType().getName() + " is not an interface");
        int flags = (Integer) rest[3], markers = (flags & LambdaMetafactory.FLAG_MARKERS) == 0 ? 0 : (Integer) rest[4];
        Set<Class<?>> interfaces = new LinkedHashSet<>(Set.of(factory.returnType()));
        for (int i = 0; i < markers; i++) interfaces.add((Class<?>) rest[5 + i]);
        Class<?>[] listed = interfaces.toArray(new Class<?>[0]);
        MethodHandle body;
        try {
            body = ((MethodHandle) rest[1]).asFixedArity().asType(((MethodType) rest[2]).insertParameterTypes(0, factory.parameterList()));
        } catch (WrongMethodTypeException mismatch) {
            throw new LambdaConversionException(mismatch.getMessage());
        }
        ClassLoader loader = caller.lookupClass().getClassLoader();
        return new ConstantCallSite(MethodHandle.of(factory,
                captured -> MethodHandleProxies.wrap(loader, listed, Combinators.insertArguments(body, 0, captured))));
    }
}
