package java.lang;

import java.util.Set;

/** {@code AccessFlag} came with JDK 20. */
final class AccessFlags {
    static Set<?> of(Class<?> type) { throw new NoSuchMethodError("'java.util.Set java.lang.Class.accessFlags()'"); }
}
