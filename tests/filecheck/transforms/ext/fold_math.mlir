// RUN: xdsl-opt %s -p ext-fold-math,ssa-dce,ssa-verify | filecheck %s

llvm.func @sqrt(f64) -> f64
llvm.func @pow(f64, f64) -> f64
llvm.func @logf(f64) -> f64

// CHECK-LABEL: @constants
// CHECK-NEXT: %[[R:.*]] = llvm.mlir.constant(2.000000e+00 : f64)
// CHECK-NEXT: llvm.return %[[R]]
llvm.func @constants() -> f64 {
  %two = llvm.mlir.constant(2.0 : f64) : f64
  %root = llvm.call @sqrt(%two) {ext.builtin} : (f64) -> f64
  %twice = llvm.fadd %root, %root : f64
  %whole = ext.intrinsic floor(%twice) : f64
  llvm.return %whole : f64
}

// CHECK-LABEL: @square
// CHECK-NEXT: %x = llvm.sitofp
// CHECK-NEXT: llvm.fmul %x, %x
// CHECK-NEXT: llvm.return
llvm.func @square(%n: i32) -> f64 {
  %two = llvm.mlir.constant(2.0 : f64) : f64
  %x = llvm.sitofp %n : i32 to f64
  %whole = ext.intrinsic ceil(%x) : f64
  %square = llvm.call @pow(%whole, %two) {ext.builtin} : (f64, f64) -> f64
  llvm.return %square : f64
}

// A call without the mark, one that sets errno, one of another type, and a power that rounds twice.
// CHECK-LABEL: @kept
// CHECK: @sqrt(%three)
// CHECK-NEXT: @sqrt(%negative)
// CHECK-NEXT: @logf(%three)
// CHECK-NEXT: @pow(%y, %three)
llvm.func @kept(%y: f64) {
  %three = llvm.mlir.constant(3.0 : f64) : f64
  %negative = llvm.mlir.constant(-1.0 : f64) : f64
  %a = llvm.call @sqrt(%three) : (f64) -> f64
  %b = llvm.call @sqrt(%negative) {ext.builtin} : (f64) -> f64
  %c = llvm.call @logf(%three) {ext.builtin} : (f64) -> f64
  %d = llvm.call @pow(%y, %three) {ext.builtin} : (f64, f64) -> f64
  llvm.return
}
