// REQUIRES: javac
// RUN: javac -J-XX:TieredStopAtLevel=1 -d %t %s
// RUN: xdsl-opt %t/Versions.class -p ssa-rotate,ssa-peel,ssa-loads,ssa-simplify-cfg,ssa-licm,hir-version-loops,ssa-verify | filecheck %s

class Versions {
    // The first iteration, then the test, a loop without the check, and the original.
    // CHECK-LABEL: @"Versions.strided
    // CHECK:         hir.check_bounds
    // CHECK:         llvm.icmp "ult" {{.*}} : i64
    // CHECK:         llvm.icmp "ult" {{.*}} : i64
    // CHECK:         branch_weights
    // CHECK-NOT:     hir.check_bounds
    // CHECK:         hir.proven {{.*}} !hir.token<bounds>
    // CHECK:         hir.check_bounds
    static void strided(int[] a, int n, int stride) { for (int i = 0; i < n; i++) a[i * stride] = i; }

    // The counter may wrap, which the test must rule out too.
    // CHECK-LABEL: @"Versions.inclusive
    // CHECK:         llvm.icmp "sle" {{.*}} : i32
    static void inclusive(int[] a, int n) { for (int i = 0; i <= n; i++) a[i] = i; }

    // CHECK-LABEL: @"Versions.notLinear
    // CHECK-NOT:     branch_weights
    static void notLinear(int[] a, int n) { for (int i = 0; i < n; i++) a[i * i] = i; }
}
