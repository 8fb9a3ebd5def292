package java.lang.invoke;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;

/** An object whose abstract methods call a handle is a {@code Proxy}. */
public final class MethodHandleProxies {
    private record Wrapper(Class<?> wrapped, MethodHandle target) implements InvocationHandler {
        public Object invoke(Object proxy, Method method, Object[] given) throws Throwable {
            Object[] arguments = given == null ? new Object[0] : given;
            if (method.isDefault()) return Members.slotOf(method).call(proxy, arguments);
            if (method.getDeclaringClass() != Object.class) return target.callAdapted(typeOf(method), arguments);
            if (method.getName().equals("equals")) return proxy == arguments[0];
            int hash = System.identityHashCode(proxy);
            return method.getName().equals("hashCode") ? hash : proxy.getClass().getName() + "@" + Integer.toHexString(hash);
        }
    }

    private MethodHandleProxies() {}

    private static MethodType typeOf(Method method) { return MethodType.methodType(method.getReturnType(), method.getParameterTypes()); }

    static Object wrap(ClassLoader loader, Class<?>[] interfaces, MethodHandle target) {
        return Proxy.newProxyInstance(loader, interfaces, new Wrapper(interfaces[0], target));
    }

    public static <T> T asInterfaceInstance(Class<T> type, MethodHandle target) {
        if (!type.isInterface() || !Modifier.isPublic(type.getModifiers())) {
            throw new IllegalArgumentException("not a public interface: " + type.getName());
        }
        String name = null;
        boolean isSingle = true;
        for (Method method : type.getMethods()) {
            MethodSlot ofObject = Members.declaredMethod(Object.class, method.getName(), typeOf(method).toMethodDescriptorString());
            if (!Modifier.isAbstract(method.getModifiers()) || ofObject != null && ofObject.isPublic()) continue;
            isSingle &= name == null || name == method.getName();
            name = method.getName();
            target.asType(typeOf(method));
        }
        if (name == null || !isSingle) throw new IllegalArgumentException("not a single-method interface: " + type.getName());
        return type.cast(wrap(type.getClassLoader(), new Class<?>[] {type}, target));
    }

    public static boolean isWrapperInstance(Object object) {
        return object != null && Proxy.isProxyClass(object.getClass()) && Proxy.getInvocationHandler(object) instanceof Wrapper;
    }

    private static Wrapper wrapperOf(Object object) {
        if (!isWrapperInstance(object)) throw new IllegalArgumentException("not a wrapper instance");
        return (Wrapper) Proxy.getInvocationHandler(object);
    }

    public static MethodHandle wrapperInstanceTarget(Object object) { return wrapperOf(object).target; }
    public static Class<?> wrapperInstanceType(Object object) { return wrapperOf(object).wrapped; }
}
