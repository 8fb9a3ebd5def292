// REQUIRES: javac
// RUN: javac -J-XX:TieredStopAtLevel=1 -d %t %s
// RUN: xdsl-opt %t/Callers.class -f 'class{inline=false}' -p hir-inline,ssa-simplify-cfg,ssa-loads,hir-devirtualize,hir-inline,ssa-verify | filecheck %s

class Callers {
    interface Function { int apply(int x); }

    static native void work();

    static int safely(int x, int y) {
        try { return x / y; } catch (ArithmeticException e) { return 0; }
    }

    // What the callee's handler does not catch goes on to the caller's.
    // CHECK-LABEL: @"Callers.throughHandlers
    // CHECK:         hir.check_zero {{.*}} in "Callers.safely(II)I" at 2 line
    // CHECK:         catch "java/lang/ArithmeticException" {{.*}} else [[OUTER:\^bb\d+]]
    // CHECK:       [[OUTER]]:
    // CHECK:         catch "java/lang/Error"
    static int throughHandlers(int x, int y) {
        try { return safely(x, y); } catch (Error e) { return 1; }
    }

    static int twice(Function f, int x) { return f.apply(f.apply(x)); }

    // CHECK-LABEL: @"Callers.throughLambda
    // CHECK-NOT:     hir.call
    // CHECK:         llvm.mul
    // CHECK-NOT:     hir.call
    // CHECK:         llvm.mul
    static int throughLambda(int factor) { return twice(x -> x * factor, factor); }

    // Recursion is unrolled once, and stays a call.
    // CHECK-LABEL: @"Callers.endless
    // CHECK:         hir.call "Callers.endless(I)I" {{.*}} in "Callers.endless(I)I" at 3 line {{\d+$}}
    static int endless(int n) { return endless(n + 1); }

    // A call that only an exception leads to is left alone.
    // CHECK-LABEL: @"Callers.cold
    // CHECK:         hir.call "Callers.twice
    static void cold(Function f) {
        try { work(); } catch (Error e) { twice(f, 1); }
    }
}
