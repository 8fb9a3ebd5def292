// REQUIRES: javac
// RUN: javac -J-XX:TieredStopAtLevel=1 -d %t %s
// RUN: xdsl-opt %t/Checks.class -p ssa-loads,hir-remove-checks,ssa-verify | filecheck %s

class Checks {
    static class Late { static int value = 1; }

    int count;
    Checks next;

    // The token stays under the branch that proves it.
    // CHECK-LABEL: @"Checks.tested
    // CHECK:         llvm.cond_br
    // CHECK-NOT:     hir.check_null
    // CHECK:         hir.proven %0
    static int tested(Checks c) { return c != null ? c.count : 0; }

    // CHECK-LABEL: @"Checks.wrongBranch
    // CHECK:         hir.check_null
    static int wrongBranch(Checks c) { return c == null ? c.count : 0; }

    // CHECK-LABEL: @"Checks.reloaded
    // CHECK:         hir.check_null
    // CHECK-NOT:     hir.check_null
    int reloaded() { return next.count + next.count; }

    // CHECK-LABEL: @"Checks.pattern
    // CHECK:         hir.instance_of
    // CHECK-NOT:     hir.check
    // CHECK:         hir.load
    static int pattern(Object o) { return o instanceof Checks ? ((Checks) o).count : 0; }

    // CHECK-LABEL: @"Checks.narrower
    // CHECK:         hir.check_cast "java/lang/Integer"
    static Object narrower(Object o) { return o instanceof Number ? (Integer) o : null; }

    // Nothing in the loop can make it null.
    // CHECK-LABEL: @"Checks.merged
    // CHECK-NOT:     hir.check_null
    // CHECK:         llvm.return
    static int merged(int n) {
        int[] a = new int[1];
        while (n-- > 0) a = new int[n];
        return a.length;
    }

    // An array can hold its own elements, but perhaps not another's.
    // CHECK-LABEL: @"Checks.stores
    // CHECK-NOT:     hir.check_store
    // CHECK:         hir.store_reference
    // CHECK:         hir.check_store
    static void stores(Object[] a, Object[] b) {
        a[0] = a[1];
        a[2] = b[2];
    }

    // CHECK-LABEL: @"Checks.onOnePath
    // CHECK:         hir.initialize "Checks$Late"
    // CHECK:         hir.initialize "Checks$Late"
    static int onOnePath(boolean early) { return (early ? Late.value : 0) + Late.value; }
}
