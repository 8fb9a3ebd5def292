package java.lang;

/** Marks a nested class that is declared only so that its outer class compiles. The JDK's is what runs. */
interface FromJdk {}
