// REQUIRES: javac
// RUN: javac -J-XX:TieredStopAtLevel=1 -d %t %s
// RUN: xdsl-opt %t/Eager.class -p ssa-verify | filecheck %s --check-prefixes=CHECK,ON
// RUN: xdsl-opt %t/Eager.class -p ssa-verify -f 'class{propagate=false fold=false number=false devirtualize=false inline=false drop-initialization=false intrinsics=false}' | filecheck %s --check-prefixes=CHECK,OFF

class Eager {
    static class Table { static int[] cells = new int[9]; }
    static final class Leaf extends Eager { native void work(); }

    int count;

    native void work();

    // CHECK-LABEL: @"Eager.propagates
    // ON:            [[SEVEN:%\d+]] = llvm.mlir.constant(7 : i32)
    // ON:            llvm.add %1, [[SEVEN]]
    // OFF:         ^{{bb\d+}}([[X:%\d+]]: i32, [[COPY:%\d+]]: i32):
    // OFF-NEXT:      llvm.add [[X]], [[COPY]]
    int propagates(int x) {
        int seven = 7, copy = seven;
        if (x > 0) work();
        return x + copy;
    }

    // CHECK-LABEL: @"Eager.folds
    // ON-NEXT:       [[RESULT:%\d+]] = llvm.mlir.constant(-2147483648 : i32)
    // ON-NEXT:       llvm.return [[RESULT]]
    // OFF:           llvm.cond_br
    // OFF:           llvm.add
    static int folds() {
        int most = Integer.MAX_VALUE;
        return most > 0 ? most + 1 : 0;
    }

    // A division by zero is not folded.
    // CHECK-LABEL: @"Eager.throwsInstead
    // CHECK:         hir.check_zero
    static int throwsInstead() {
        int zero = 0;
        return 1 / zero;
    }

    // CHECK-LABEL: @"Eager.numbers
    // CHECK:         llvm.mul
    // CHECK:         hir.check_bounds
    // ON-NOT:        llvm.mul
    // ON-NOT:        hir.check
    // OFF:           llvm.mul
    // OFF:           hir.check_bounds
    // CHECK:         llvm.return
    static int numbers(int[] a, int i) { return a[i * i] + a[i * i]; }

    // A value that does not dominate is made again.
    // CHECK-LABEL: @"Eager.numbersByDominance
    // CHECK:         llvm.mul
    // CHECK:         llvm.mul
    static int numbersByDominance(int x) { return (x > 0 ? x * x : 0) + x * x; }

    // CHECK-LABEL: @"Eager.devirtualizes
    // ON:            hir.call "Eager$Leaf.work()V"
    // OFF:           hir.call_virtual "Eager.work()V"
    // CHECK:         hir.call_virtual "Eager.work()V"
    static void devirtualizes(Leaf leaf, Eager any) {
        ((Eager) leaf).work();
        any.work();
    }

    private int count() { return count; }

    static int countOf(Eager other) { return other.count(); }

    // An inlined op keeps the chain of frames.
    // CHECK-LABEL: @"Eager.inlines
    // ON-NEXT:       hir.check_null %0 {{.*}} in "Eager.countOf(LEager;)I" at 1 line 78
    // ON-NOT:        hir.call
    // ON:            hir.load "Eager.count:I"
    // OFF:           hir.call "Eager.countOf(LEager;)I"
    static int inlines(Eager other) { return countOf(other); }

    // CHECK-LABEL: @"Eager.initializesOnce
    // CHECK:         hir.initialize "Eager$Table"
    // ON-NOT:        hir.initialize
    // OFF:           hir.initialize "Eager$Table"
    // CHECK:         llvm.return
    static boolean initializesOnce() { return Table.cells == Table.cells; }

    // CHECK-LABEL: @"Eager.intrinsic
    // ON-NEXT:       ext.intrinsic sqrt
    // OFF:           hir.call "java/lang/Math.sqrt(D)D"
    static double intrinsic(double x) { return Math.sqrt(x); }
}
