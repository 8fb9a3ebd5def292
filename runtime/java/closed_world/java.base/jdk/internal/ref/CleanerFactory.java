package jdk.internal.ref;

import java.lang.ref.Cleaner;

public final class CleanerFactory {
    public static Cleaner cleaner() { return Cleaner.create(); }
}
