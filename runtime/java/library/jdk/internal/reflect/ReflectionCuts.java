package jdk.internal.reflect;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Set;

/** {@code Declarations} hides what the JDK's filters would. */
final class ReflectionCuts {
    static void initializer() {}
    static void registerFieldsToFilter(Class<?> type, Set<String> names) {}
    static void registerMethodsToFilter(Class<?> type, Set<String> names) {}

    static Class<?> getCallerClass() { return Classes.caller(1); }
    static boolean isCallerSensitive(Method method) { return false; }
    static boolean areNestMates(Class<?> one, Class<?> other) { return one.isNestmateOf(other); }

    /** A protected member class is public in its own file. */
    static int getClassAccessFlags(Class<?> type) {
        return type.getModifiers() | (Modifier.isProtected(type.getModifiers()) ? Modifier.PUBLIC : 0);
    }
}
