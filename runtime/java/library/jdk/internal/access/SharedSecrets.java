package jdk.internal.access;

public class SharedSecrets {
    private static final JavaLangAccess LANG = new JavaLangAccess() {};
    private static JavaUtilCollectionAccess collections;

    public static JavaLangAccess getJavaLangAccess() { return LANG; }
    public static void setJavaUtilCollectionAccess(JavaUtilCollectionAccess access) { collections = access; }

    public static JavaUtilCollectionAccess getJavaUtilCollectionAccess() {
        java.util.List.of(); // whose class registers itself as it is initialised
        return collections;
    }
}
