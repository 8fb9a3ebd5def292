package jdk.internal.misc;

/** A virtual thread is its own carrier. */
public class CarrierThreadLocal<T> extends ThreadLocal<T> {}
