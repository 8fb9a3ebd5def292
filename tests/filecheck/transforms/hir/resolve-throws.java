// REQUIRES: javac
// RUN: javac -J-XX:TieredStopAtLevel=1 -d %t %s
// RUN: xdsl-opt %t/Throws.class -p hir-resolve-throws,ssa-simplify-cfg,ssa-verify | filecheck %s

class Throws {
    // An Error is no Exception, so the second handler is the one.
    // CHECK-LABEL: @"Throws.known
    // CHECK-NOT:     hir.throw
    // CHECK:         llvm.return
    static int known() {
        try { throw new Error(); } catch (RuntimeException e) { return 1; } catch (Error e) { return 2; }
    }

    // CHECK-LABEL: @"Throws.uncaught
    // CHECK:         hir.throw {{.*}} to [[UNWIND:\^bb\d+]]
    // CHECK:       [[UNWIND]]:
    // CHECK-NEXT:    hir.unwind
    static void uncaught() {
        try { throw new Error(); } catch (RuntimeException e) { return; }
    }

    // CHECK-LABEL: @"Throws.unknown
    // CHECK:         hir.throw {{.*}} to [[DISPATCH:\^bb\d+]]
    // CHECK:       [[DISPATCH]]:
    // CHECK-NEXT:    hir.exception
    static void unknown(RuntimeException thrown) {
        try { throw thrown; } catch (ArithmeticException e) { return; }
    }
}
