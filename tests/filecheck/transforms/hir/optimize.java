// REQUIRES: javac
// RUN: javac -J-XX:TieredStopAtLevel=1 -d %t %s
// RUN: xdsl-opt %t/Loops.class -p hir-optimize,ssa-verify | filecheck %s

class Loops {
    int total;
    int[] cells;
    volatile boolean stop;

    // The first iteration keeps the null checks, and the rest need neither them nor the loads.
    // CHECK-LABEL: @"Loops.peeled
    // CHECK:         hir.check_null
    // CHECK:         hir.short_loop
    // CHECK-NOT:     hir.check_null
    // CHECK-NOT:     hir.load "Loops.cells
    // CHECK:         llvm.return
    void peeled(int n) { for (int i = 0; i < n; i++) cells[i] = i; }

    // The counter may wrap, so the loop keeps its yield point.
    // CHECK-LABEL: @"Loops.perhapsEndless
    // CHECK-NOT:     hir.short_loop
    void perhapsEndless(int n) { for (int i = 0; i <= n; i++) total++; }

    // A volatile read keeps the loads in the loop.
    // CHECK-LABEL: @"Loops.waiting
    // CHECK-NOT:     hir.short_loop
    // CHECK:         hir.volatile_load
    // CHECK:         hir.load "Loops.total:I"
    int waiting() {
        int seen = 0;
        while (!stop) seen += total;
        return seen;
    }

    // A store of one type or field does not change another.
    // CHECK-LABEL: @"Loops.aliasing
    // CHECK:         hir.load "[I"
    // CHECK-NOT:     hir.load
    // CHECK:         hir.store "[I"
    // CHECK:         hir.load "[I"
    int aliasing(int[] a, int[] b, long[] c) {
        int first = a[0];
        c[0] = total = 1;
        b[0] = first + a[0];
        return a[0];
    }
}
