// REQUIRES: javac
// RUN: javac -J-XX:TieredStopAtLevel=1 -d %t %s
// RUN: xdsl-opt %t/Constant.class | filecheck %s --check-prefix=CONSTANT
// RUN: xdsl-opt %t/Table.class | filecheck %s --check-prefix=TABLE
// RUN: xdsl-opt %t/Leaks.class | filecheck %s --check-prefix=LEAKS

// The instance stays in the class's own field, so it proves the class initialised.
// CONSTANT-LABEL: @"Constant.get
// CONSTANT-NOT:     hir.initialize
// CONSTANT:         llvm.return
class Constant {
    static final Constant ZERO = new Constant();
    Object get() { return ZERO; }
}

// The initialiser calls the library, but has no instance to give it.
// TABLE-LABEL: @"Table.get
// TABLE-NOT:     hir.initialize
// TABLE:         llvm.return
class Table {
    static final Object NAMES = java.util.List.of("one", "two");
    Object get() { return NAMES; }
}

// A static method's caller has made the check. An instance method's has not.
// LEAKS-LABEL: @"Leaks.getStatic
// LEAKS-NOT:     hir.initialize
// LEAKS-LABEL: @"Leaks.get(
// LEAKS:         hir.initialize "Leaks"
class Leaks {
    static class Elsewhere { static Object kept; }
    static int count;
    static { Elsewhere.kept = new Leaks(); }
    static int getStatic() { return count; }
    int get() { return count; }
}
