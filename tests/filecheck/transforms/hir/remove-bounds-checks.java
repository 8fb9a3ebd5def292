// REQUIRES: javac
// RUN: javac -J-XX:TieredStopAtLevel=1 -d %t %s
// RUN: xdsl-opt %t/Bounds.class -p ssa-rotate,ssa-loads,hir-remove-checks,ssa-simplify,ssa-simplify-cfg,hir-remove-bounds-checks,ssa-verify | filecheck %s

class Bounds {
    // CHECK-LABEL: @"Bounds.upwards
    // CHECK-NOT:     hir.check_bounds
    static void upwards(int[] a) { for (int i = 1; i < a.length; i++) a[i] += a[i - 1]; }

    // CHECK-LABEL: @"Bounds.downwards
    // CHECK-NOT:     hir.check_bounds
    static void downwards(int[] a) { for (int i = a.length - 1; i >= 0; i--) a[i] = i; }

    // CHECK-LABEL: @"Bounds.triangle
    // CHECK-NOT:     hir.check_bounds
    static void triangle(int[] a) {
        for (int i = 0; i < a.length; i++) for (int j = 0; j < i; j++) a[j] += a[i];
    }

    // CHECK-LABEL: @"Bounds.fresh
    // CHECK-NOT:     hir.check_bounds
    static int[] fresh(int n) {
        int[] a = new int[n + 1];
        for (int i = 0; i < n; i++) a[i + 1] = a[i];
        return a;
    }

    // CHECK-LABEL: @"Bounds.masked
    // CHECK-NOT:     hir.check_bounds
    static int masked(int x) { return (new int[256])[x & 255]; }

    // CHECK-LABEL: @"Bounds.descending
    // CHECK:         hir.check_bounds
    // CHECK-NOT:     hir.check_bounds
    static int descending(int[] a) { return a[2] + a[1] + a[0]; }

    // CHECK-LABEL: @"Bounds.oneTooFar
    // CHECK:         hir.check_bounds
    static void oneTooFar(int[] a) { for (int i = 0; i <= a.length; i++) a[i] = 0; }

    // The counter can wrap to a negative number.
    // CHECK-LABEL: @"Bounds.wrapping
    // CHECK:         hir.check_bounds
    static void wrapping(int[] a) { for (int i = 0; i < a.length; i += 1 << 30) a[i] = 0; }

    // The least int, less one, is the greatest.
    // CHECK-LABEL: @"Bounds.wrappingDown
    // CHECK:         hir.check_bounds
    static int wrappingDown(int[] a, int i) { return i < a.length && i - 1 >= 0 ? a[i - 1] : 0; }

    // CHECK-LABEL: @"Bounds.changingArray
    // CHECK:         hir.check_bounds
    static void changingArray(int[] a, int[] b) {
        for (int i = 0, n = a.length; i < n; i++, a = b) a[i] = 0;
    }
}
