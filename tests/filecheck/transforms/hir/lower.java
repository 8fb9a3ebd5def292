// REQUIRES: javac
// RUN: javac -J-XX:TieredStopAtLevel=1 -d %t %s
// RUN: xdsl-opt %t/Low.class -p hir-lower,ssa-verify | filecheck %s

class Low {
    Object item;

    // Without a handler, a check needs no branch.
    // CHECK-LABEL: hir.func @method.Low.element
    // CHECK-SAME:  (%0: !llvm.ptr<1>, %1: i32) -> i32
    // CHECK-NEXT:    hir.trap_null %0 at 2 line 15 of "lower.java" in "Low.element([II)I"
    // CHECK:         hir.trap_bounds %1
    // CHECK-NOT:     ^bb
    // CHECK:         llvm.return
    static int element(int[] a, int i) { return a[i]; }

    // With one, the runtime throws to a landing pad.
    // CHECK-LABEL: @method.Low.caught
    // CHECK:         llvm.cond_br
    // CHECK:         hir.native_invoke "ld_throw_null" : () -> () to {{\^bb\d+}} else
    static int caught(int[] a) {
        try { return a.length; } catch (NullPointerException e) { return 0; }
    }

    // CHECK-LABEL: @method.Low.store
    // CHECK:         llvm.store %1
    // CHECK:         llvm.lshr
    // CHECK:         llvm.store {{.*}} : i8
    void store(Object value) { item = value; }

    // An object is allocated inline, and a store into it needs no card mark.
    // CHECK-LABEL: @method.Low.wrap
    // CHECK:         hir.thread
    // CHECK-NOT:     llvm.lshr
    // CHECK:         llvm.return
    // CHECK:         hir.native_call "ld_new"
    static Low wrap(Object value) {
        Low low = new Low();
        low.item = value;
        return low;
    }

    // The divisor is never -1.
    // CHECK-LABEL: @method.Low.remainder
    // CHECK:         [[SAFE:%\d+]] = llvm.select
    // CHECK-NEXT:    llvm.srem %0, [[SAFE]]
    static int remainder(int a, int b) { return a % b; }

    // CHECK-LABEL: @method.Low.byInterface
    // CHECK:         hir.native_call {{%\d+}}, %0 {{.*}} {hir.selector =
    static void byInterface(Runnable task) { task.run(); }
}
