// REQUIRES: javac
// RUN: javac -J-XX:TieredStopAtLevel=1 -d %t %s
// RUN: xdsl-opt %t/Basics.class -p ssa-verify | filecheck %s

class Basics {
    int count;

    static native void work();

    // CHECK-LABEL: hir.func @"Basics.max(II)I"
    // CHECK-SAME:  ([[X:%\d+]]: i32, [[Y:%\d+]]: i32) -> i32
    // CHECK-NEXT:    [[LESS:%\d+]] = llvm.icmp "sle" [[X]], [[Y]]
    // CHECK-NEXT:    llvm.cond_br [[LESS]], ^bb2, ^bb1
    // CHECK-NEXT:  ^bb1:
    // CHECK-NEXT:    llvm.br ^bb3([[X]] : i32)
    // CHECK-NEXT:  ^bb2:
    // CHECK-NEXT:    llvm.br ^bb3([[Y]] : i32)
    // CHECK-NEXT:  ^bb3([[MAX:%\d+]]: i32):
    // CHECK-NEXT:    llvm.return [[MAX]]
    static int max(int x, int y) { return x > y ? x : y; }

    // A field read is a null check, a base, an address and a load.
    // CHECK-LABEL: @"Basics.read
    // CHECK-NEXT:    [[TOKEN:%\d+]] = hir.check_null %0 to ^bb1 else ^bb2 at 1 line 32
    // CHECK-NEXT:  ^bb1:
    // CHECK-NEXT:    [[BASE:%\d+]] = hir.base %0
    // CHECK-NEXT:    [[FIELD:%\d+]] = hir.field_address "Basics.count:I" [[BASE]]
    // CHECK-NEXT:    hir.load "Basics.count:I" [[FIELD]], [[TOKEN]] : i32
    // CHECK-NEXT:    llvm.return
    // CHECK-NEXT:  ^bb2:
    // CHECK-NEXT:    hir.unwind
    static int read(Basics other) { return other.count; }

    // Each state of the locals has a dispatch node, so the handler sees the value at the throw.
    // What the handler itself throws goes to the `finally` alone.
    // CHECK-LABEL: @"Basics.attempt
    // CHECK-DAG:     [[ONE:%\d+]] = llvm.mlir.constant(1 : i32)
    // CHECK-DAG:     [[TWO:%\d+]] = llvm.mlir.constant(2 : i32)
    // CHECK:         hir.dispatch {{%\d+}} catch "java/lang/Error" [[CATCH:\^bb\d+]]([[ONE]], {{%\d+}} : i32, !hir.ref) catch "java/lang/Throwable" [[FINALLY:\^bb\d+]]
    // CHECK:         hir.dispatch {{%\d+}} catch "java/lang/Error" [[CATCH]]([[TWO]], {{%\d+}} : i32, !hir.ref) catch "java/lang/Throwable" [[FINALLY]]
    // CHECK:       [[CATCH]]([[STEP:%\d+]]: i32, {{%\d+}}: !hir.ref):
    // CHECK-NEXT:    hir.check_zero [[STEP]]
    // CHECK:         hir.dispatch {{%\d+}} catch "java/lang/Throwable" [[FINALLY]]
    // CHECK:       [[FINALLY]](
    // CHECK:         hir.store "Basics.count:I"
    // CHECK:         hir.throw
    int attempt() {
        int step = 1;
        try {
            work();
            step = 2;
            work();
            return 0;
        } catch (Error e) {
            return 10 / step;
        } finally {
            count++;
        }
    }

    // Both ways out release the lock.
    // CHECK-LABEL: @"Basics.locked
    // CHECK:         hir.monitor_enter %0
    // CHECK-NEXT:    hir.call "Basics.work()V" : () -> () to ^bb1 else [[DISPATCH:\^bb\d+]]
    // CHECK:         hir.monitor_exit %0
    // CHECK-NEXT:    llvm.return
    // CHECK:       [[DISPATCH]]:
    // CHECK:         catch "java/lang/Throwable"
    // CHECK:         hir.monitor_exit %0
    // CHECK-NEXT:    hir.throw
    synchronized void locked() { work(); }

    // CHECK-LABEL: @"Basics.lockedBlock
    // CHECK-NEXT:    [[TOKEN:%\d+]] = hir.check_null %0
    // CHECK:         hir.monitor_enter %0, [[TOKEN]]
    // CHECK:         hir.monitor_exit %0, [[TOKEN]]
    // CHECK-NEXT:    llvm.return
    // CHECK:         hir.monitor_exit %0, [[TOKEN]]
    // CHECK:         hir.throw
    static void lockedBlock(Object lock) { synchronized (lock) { work(); } }

    // A tableswitch's gaps are left to the default.
    // CHECK-LABEL: @"Basics.dense
    // CHECK:         ext.switch %0 : i32, ^bb4 [1: ^bb1, 2: ^bb2, 4: ^bb3]
    static int dense(int key) {
        switch (key) { case 1: return 5; case 2: return 6; case 4: return 7; default: return 0; }
    }

    // CHECK-LABEL: @"Basics.sparse
    // CHECK:         ext.switch %0 : i32, ^bb3 [-1000: ^bb1, 70000: ^bb2]
    static int sparse(int key) {
        switch (key) { case -1000: return 5; case 70000: return 6; default: return 0; }
    }

    // A shift's count is masked, and a comparison that a NaN fails stays unordered when negated.
    // CHECK-LABEL: @"Basics.numbers
    // CHECK:         [[MASK:%\d+]] = llvm.mlir.constant(63 : i32)
    // CHECK:         llvm.fcmp "uge"
    // CHECK:         llvm.and %1, [[MASK]]
    // CHECK:         llvm.shl
    // CHECK:         hir.to_integer %2 : f64, i64
    static long numbers(long value, int count, double real) { return real < 1 ? value << count : (long) real; }

    // Only the locals that a loop writes are its header's arguments.
    // CHECK-LABEL: @"Basics.sum
    // CHECK:       ^bb1({{%\d+}}: i32, {{%\d+}}: i32):
    // CHECK:         [[INSIDE:%\d+]] = hir.check_bounds
    // CHECK:         hir.load "[B" {{%\d+}}, [[INSIDE]] : i8
    // CHECK-NEXT:    llvm.sext
    static int sum(byte[] bytes, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) sum += bytes[i];
        return sum;
    }

    // A call site is a hidden class.
    // CHECK-LABEL: @"Basics.later
    // CHECK-NEXT:    hir.new "Basics$$Dynamic${{\d+}}"
    // CHECK:         hir.store "Basics$$Dynamic${{\d+}}.arg$1:LBasics;"
    Runnable later() { return () -> count++; }
}
