package java.lang;

/** From this release on, the JDK has all of it in Java. */
final class StrictMathCuts {}
