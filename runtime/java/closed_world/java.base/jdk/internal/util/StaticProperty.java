package jdk.internal.util;

/** Where the JDK's classes look for {@code lib/tzdb.dat}. */
public final class StaticProperty {
    public static String javaHome() { return Facts.jdkHome(); }
}
