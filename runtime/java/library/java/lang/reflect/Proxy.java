package java.lang.reflect;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import jdk.internal.reflect.Reflection;
import jdk.internal.reflect.SlotCaller;

/** frontends/java/proxies.py makes the subclasses, far sooner than the JDK's generator could be compiled. */
public class Proxy implements java.io.Serializable {
    private static final long serialVersionUID = -2222568056686623797L;

    /** What the handler is given for a method of a proxy class, and the lists of exceptions that its interfaces allow. */
    private record Target(Method method, List<Class<?>[]> allowed) {}

    /** By their loaders and interfaces. */
    private static final HashMap<List<Object>, Class<?>> classes = new HashMap<>();
    /** For each proxy class, by the name and descriptor of the method. */
    private static final HashMap<Class<?>, HashMap<String, Target>> targets = new HashMap<>();

    protected InvocationHandler h;

    protected Proxy(InvocationHandler h) { this.h = Objects.requireNonNull(h); }

    public static Object newProxyInstance(ClassLoader loader, Class<?>[] interfaces, InvocationHandler handler) {
        Objects.requireNonNull(handler);
        try {
            Proxy proxy = (Proxy) Members.allocate(getProxyClass(loader, interfaces));
            proxy.h = handler;
            return proxy;
        } catch (InstantiationException impossible) {
            throw new InternalError(impossible);
        }
    }

    public static Class<?> getProxyClass(ClassLoader loader, Class<?>... interfaces) {
        Class<?>[] own = interfaces.clone();
        List<Object> key = new ArrayList<>(Arrays.asList(own));
        key.add(loader);
        synchronized (classes) {
            if (classes.containsKey(key)) return classes.get(key);
        }
        check(loader, own);
        Class<?> made = Classes.proxy(loader, own);
        synchronized (classes) {
            classes.putIfAbsent(key, made);
            targets.putIfAbsent(made, new HashMap<>());
            return classes.get(key);
        }
    }

    private static void check(ClassLoader loader, Class<?>[] interfaces) {
        String closedPackage = null;
        for (int i = 0; i < interfaces.length; i++) {
            Class<?> type = interfaces[i];
            if (!type.isInterface()) throw new IllegalArgumentException(type.getName() + " is not an interface");
            if (type.isHidden()) throw new IllegalArgumentException(type.getName() + " is a hidden interface");
            if (Release.OPEN_WORLD && type.isSealed()) throw new IllegalArgumentException(type.getName() + " is a sealed interface");
            if (!isVisible(type, loader)) {
                throw new IllegalArgumentException(type.getName() + " referenced from a method is not visible from class loader");
            }
            if (Arrays.asList(interfaces).indexOf(type) < i) throw new IllegalArgumentException("repeated interface: " + type.getName());
            if (Modifier.isPublic(Reflection.getClassAccessFlags(type))) continue;
            if (type.getClassLoader() != loader) throw new IllegalArgumentException("non-public interface is not defined by the given loader");
            if (closedPackage != null && closedPackage != type.getPackageName()) {
                throw new IllegalArgumentException("cannot have non-public interfaces in different packages");
            }
            closedPackage = type.getPackageName();
        }
    }

    private static boolean isVisible(Class<?> type, ClassLoader loader) {
        try {
            return type.getClassLoader() == loader || Class.forName(type.getName(), false, loader) == type;
        } catch (ClassNotFoundException absent) {
            return false;
        }
    }

    public static boolean isProxyClass(Class<?> type) {
        if (type.getSuperclass() != Proxy.class) return false;
        synchronized (classes) {
            return targets.containsKey(type);
        }
    }

    public static InvocationHandler getInvocationHandler(Object proxy) {
        if (!isProxyClass(proxy.getClass())) throw new IllegalArgumentException("not a proxy instance");
        return ((Proxy) proxy).h;
    }

    /** Each method of a proxy class calls this, with its name and descriptor as one text. */
    static Object call(Proxy proxy, String method, Object[] arguments) throws Throwable {
        Target target = target(proxy.getClass(), method);
        try {
            return proxy.h.invoke(proxy, target.method, arguments);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable checked) {
            for (Class<?>[] allowed : target.allowed) if (!isAmong(checked, allowed)) throw new UndeclaredThrowableException(checked);
            throw checked;
        }
    }

    private static boolean isAmong(Throwable exception, Class<?>[] types) {
        for (Class<?> type : types) if (type.isInstance(exception)) return true;
        return false;
    }

    private static Target target(Class<?> type, String method) {
        synchronized (classes) {
            Target known = targets.get(type).get(method);
            if (known != null) return known;
        }
        String name = method.substring(0, method.indexOf('(')), descriptor = method.substring(name.length());
        MethodSlot first = Members.declaredMethod(Object.class, name, descriptor);
        if (first != null && !first.isPublic()) first = null;
        List<Class<?>[]> allowed = new ArrayList<>();
        for (Class<?> each : type.getInterfaces()) {
            MethodSlot slot = Members.resolveMethod(each, name, descriptor);
            if (slot == null || slot.isStatic() || slot.isPrivate()) continue;
            if (first == null) first = slot;
            allowed.add(slot.exceptionTypes());
        }
        if (allowed.isEmpty()) allowed.add(first.exceptionTypes());
        Target target = new Target((Method) first.reflected(), allowed);
        synchronized (classes) {
            targets.get(type).putIfAbsent(method, target);
            return targets.get(type).get(method);
        }
    }

    /** For {@code InvocationHandler.invokeDefault}. */
    static Object invokeDefault(Object proxy, Method method, Object[] arguments, Class<?> caller) throws Throwable {
        if (!isProxyClass(proxy.getClass())) throw new IllegalArgumentException("'proxy' is not a proxy instance");
        if (!method.isDefault()) throw new IllegalArgumentException("\"" + method + "\" is not a default method");
        MethodSlot slot = Members.slotOf(method);
        if (caller != null) Reflection.ensureMemberAccess(caller, slot.owner, proxy.getClass(), slot.modifiers);
        for (Class<?> each : proxy.getClass().getInterfaces()) {
            if (Members.resolveMethod(each, slot.name, slot.descriptor) == slot) return slot.call(proxy, SlotCaller.fitted(slot, arguments));
        }
        throw new IllegalArgumentException("Can't invoke method: " + method);
    }
}
