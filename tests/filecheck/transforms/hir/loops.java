// REQUIRES: javac
// RUN: javac -J-XX:TieredStopAtLevel=1 -d %t %s
// RUN: xdsl-opt %t/Loops.class -p hir-optimize,ssa-verify | filecheck %s

class Loops {
    // CHECK-LABEL: @"Loops.last
    // CHECK-NOT:     hir.short_loop
    // CHECK:         llvm.select
    // CHECK-NOT:     llvm.cond_br
    static int last(int max) { int a = -1; for (int i = 1; i < max; i++) a = i; return a; }

    // This one never ends for the largest `max`, so it stays for that, with its yield point.
    // CHECK-LABEL: @"Loops.endless
    // CHECK:         2147483646
    // CHECK-NOT:     hir.short_loop
    static int endless(int max) { int a = -1; for (int i = 1; i <= max; i++) a = i; return a; }

    // CHECK-LABEL: @"Loops.three
    // CHECK-COUNT-3: hir.check_bounds
    // CHECK-NOT:     hir.short_loop
    static int three(int[] a) { int s = 0; for (int i = 0; i < 3; i++) s += a[i] * i; return s; }

    // A loop for each outcome.
    // CHECK-LABEL: @"Loops.flag
    // CHECK-COUNT-2: hir.short_loop
    static void flag(int[] a, boolean up) { for (int i = 0; i < a.length; i++) if (up) a[i] += 2; else a[i] ^= 5; }

    // CHECK-LABEL: @"Loops.column
    // CHECK:         hir.short_loop
    // CHECK-NOT:     llvm.mul
    static double column(double[] a, int n, int j) { double s = 0; for (int k = 0; k < n; k++) s += a[k * n + j]; return s; }

    // An index that is no linear function keeps its product.
    // CHECK-LABEL: @"Loops.squares
    // CHECK:         hir.short_loop
    // CHECK:         llvm.mul
    static void squares(int[] a, int n) { for (int k = 0; k < n; k++) a[k * k] = k; }

    // Four iterations at a time, of which only the first loads what the one before has stored.
    // CHECK-LABEL: @"Loops.prefix
    // CHECK:         hir.short_loop
    // CHECK-COUNT-2: hir.load
    // CHECK:         hir.store
    // CHECK:         hir.load
    // CHECK-NOT:     hir.load
    // CHECK:         hir.store
    // CHECK:         hir.short_loop
    static void prefix(int[] a) { for (int i = 1; i < a.length; i++) a[i] += a[i - 1]; }

    // Left for the vectoriser.
    // CHECK-LABEL: @"Loops.scale
    // CHECK:         hir.short_loop
    // CHECK:         hir.store
    // CHECK-NOT:     hir.store
    static void scale(int[] a) { for (int i = 0; i < a.length; i++) a[i] *= 3; }

    // Only the bounds check ends it, and that soon enough.
    // CHECK-LABEL: @"Loops.search
    // CHECK:         hir.short_loop
    static int search(int[] a, int i) { while (a[i] != 0) i++; return i; }
}
