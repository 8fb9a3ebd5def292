package jdk.internal.reflect;

/** {@code Outline} is the only one. */
final class ConstantPoolCuts {
    static void initializer() {}
}
