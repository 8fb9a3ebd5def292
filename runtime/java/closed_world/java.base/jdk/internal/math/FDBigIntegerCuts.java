package jdk.internal.math;

/** A debugging aid that would bring {@code BigInteger} into every program that prints a double. */
final class FDBigIntegerCuts {
    static String toString(FDBigInteger number) { return number.toHexString(); }
}
