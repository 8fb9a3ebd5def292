// REQUIRES: javac
// RUN: javac -J-XX:TieredStopAtLevel=1 -d %t %s
// RUN: xdsl-opt %t/Objects.class -p hir-remove-checks,hir-replace-objects,ssa-verify | filecheck %s

class Objects {
    int x;
    Objects inner;

    static native void work();
    static native void keep(Objects object);

    // A field becomes the loop's argument, and the lock goes.
    // CHECK-LABEL: @"Objects.counted
    // CHECK-NOT:     hir.{{new|load|store|monitor}}
    // CHECK:         llvm.return
    static int counted(int n) {
        Objects counter = new Objects();
        while (n-- > 0) synchronized (counter) { counter.x += n; }
        return counter.x;
    }

    // CHECK-LABEL: @"Objects.nested
    // CHECK-NEXT:    llvm.return %0
    static int nested(int x) {
        Objects outer = new Objects();
        outer.inner = new Objects();
        outer.inner.x = x;
        return new int[] {0, outer.inner.x}[1];
    }

    // A handler sees the field as it was at the throw.
    // CHECK-LABEL: @"Objects.caught
    // CHECK-NOT:     hir.new
    // CHECK:         hir.call {{.*}} else [[DISPATCH:\^bb\d+]]({{%\d+}} : i32)
    // CHECK:         hir.call {{.*}} else [[DISPATCH]](%0 : i32)
    static int caught(int x) {
        Objects state = new Objects();
        try { work(); state.x = x; work(); } catch (Error e) { return state.x; }
        return -1;
    }

    // CHECK-LABEL: @"Objects.passed
    // CHECK:         hir.new
    static void passed() { keep(new Objects()); }

    // CHECK-LABEL: @"Objects.stored
    // CHECK:         hir.new
    void stored() { inner = new Objects(); }

    // It may throw.
    // CHECK-LABEL: @"Objects.anyLength
    // CHECK:         hir.new_array
    static void anyLength(int n) { int[] unused = new int[n]; }

    // CHECK-LABEL: @"Objects.anyIndex
    // CHECK:         hir.new_array
    static int anyIndex(int i) { return new int[] {1, 2}[i]; }
}
