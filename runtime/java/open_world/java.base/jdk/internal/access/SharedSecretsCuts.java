package jdk.internal.access;

/** For the packages that are ours, and so never hand in their secrets. */
final class SharedSecretsCuts {
    private static final JavaLangAccess LANG = new JavaLangAccess() {};

    static JavaLangAccess getJavaLangAccess() { return LANG; }
    static JavaLangReflectAccess getJavaLangReflectAccess() { return java.lang.reflect.Roots.access(); }
    static JavaLangRefAccess getJavaLangRefAccess() { return new JavaLangRefAccess() {}; }
    static void ensureClassInitialized(Class<?> type) { Members.initialize(type); }
}
