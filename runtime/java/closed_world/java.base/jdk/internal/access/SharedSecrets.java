package jdk.internal.access;

public class SharedSecrets {
    public static JavaLangAccess getJavaLangAccess() { return new JavaLangAccess() {}; }
    public static JavaUtilCollectionAccess getJavaUtilCollectionAccess() { return new java.util.CollectionAccess(); }
    public static void setJavaUtilCollectionAccess(JavaUtilCollectionAccess access) {}
    public static JavaUtilConcurrentTLRAccess getJavaUtilConcurrentTLRAccess() { return null; }
    public static JavaLangReflectAccess getJavaLangReflectAccess() { return java.lang.reflect.Roots.access(); }
    public static void setJavaLangReflectAccess(JavaLangReflectAccess access) {}
    public static void setJavaNetURLAccess(JavaNetURLAccess access) {}
    public static void setJavaNioAccess(JavaNioAccess access) {}
}
