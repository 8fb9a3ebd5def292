// REQUIRES: javac
// RUN: javac -J-XX:TieredStopAtLevel=1 -d %t %s
// RUN: xdsl-opt %t/Calls.class -f 'class{main=Calls devirtualize=false}' -p hir-devirtualize,ssa-verify | filecheck %s

class Calls {
    interface One { int get(); }
    static class Only implements One { public int get() { return 1; } }
    static class Unused implements One { public int get() { return 2; } }
    static class Two { int get() { return 3; } }
    static class Other extends Two { int get() { return 4; } }

    // Only one implementation is ever instantiated.
    // CHECK-LABEL: @"Calls.byHierarchy
    // CHECK:         hir.check_null
    // CHECK:         hir.call "Calls$Only.get()I"
    static int byHierarchy(One one) { return one.get(); }

    // Of two possible classes, one is tested for and the other follows.
    // CHECK-LABEL: @"Calls.byGuard
    // CHECK:         [[CLASS:%\d+]] = hir.class_of %0
    // CHECK-NEXT:    hir.eq [[CLASS]]
    // CHECK-DAG:     hir.call "Calls$Two.get()I"
    // CHECK-DAG:     hir.call "Calls$Other.get()I"
    // CHECK-NOT:     hir.call_virtual
    static int byGuard(Two two) { return two.get(); }

    // CHECK-LABEL: @"Calls.many
    // CHECK:         hir.call_virtual "java/lang/Object.toString()
    static String many(Object any) { return any.toString(); }

    public static void main(String[] args) {
        many(byHierarchy(new Only()) + byGuard(new Two()) + byGuard(new Other()));
    }
}
