// RUN: lowerdeck opt %s -p convert-core-to-llvm,ssa-gvn | filecheck %s

// An op that stands for two may be only as inexact as both.
// CHECK-LABEL: llvm.func @merged
// CHECK-NEXT: %[[SUM:.*]] = llvm.fadd %x, %y {fastmathFlags = #llvm.fastmath<nnan>} : f32
// CHECK-NEXT: llvm.fmul %[[SUM]], %[[SUM]] {fastmathFlags = #llvm.fastmath<fast>} : f32
func.func @merged(%x: f32, %y: f32) -> f32 {
  %a = arith.addf %x, %y fastmath<nnan,reassoc> : f32
  %b = arith.addf %x, %y fastmath<nnan,ninf> : f32
  %c = arith.mulf %a, %b fastmath<fast> : f32
  return %c : f32
}

// CHECK-LABEL: llvm.func @strict
// CHECK-NEXT: llvm.fadd %x{{.*}}, %y{{[_0-9]*}} : f32
func.func @strict(%x: f32, %y: f32) -> (f32, f32) {
  %a = arith.addf %x, %y fastmath<fast> : f32
  %b = arith.addf %y, %x : f32
  return %a, %b : f32, f32
}
