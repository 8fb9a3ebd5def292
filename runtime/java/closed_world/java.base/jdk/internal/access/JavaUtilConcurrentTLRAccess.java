package jdk.internal.access;

/** Only named: {@code Striped64Cuts} replaces its users. */
public interface JavaUtilConcurrentTLRAccess {}
