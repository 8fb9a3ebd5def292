// RUN: xdsl-opt %s -p 'ext-slp{target=aarch64},ssa-dce' | filecheck %s

// The lanes compare differently, though neither predicate has an operator.
// CHECK-DAG: llvm.fcmp "_false"
// CHECK-DAG: llvm.fcmp "_true"
llvm.func @never_and_always(%a: !llvm.ptr {llvm.noalias}, %b: !llvm.ptr) {
  %a1 = llvm.getelementptr %a[1] : (!llvm.ptr) -> !llvm.ptr, f64
  %b1 = llvm.getelementptr %b[1] : (!llvm.ptr) -> !llvm.ptr, f64
  %x0 = llvm.load %a : !llvm.ptr -> f64
  %x1 = llvm.load %a1 : !llvm.ptr -> f64
  %y0 = llvm.load %b : !llvm.ptr -> f64
  %y1 = llvm.load %b1 : !llvm.ptr -> f64
  %c0 = llvm.fcmp "_false" %x0, %y0 : f64
  %c1 = llvm.fcmp "_true" %x1, %y1 : f64
  %s0 = llvm.select %c0, %x0, %y0 : i1, f64
  %s1 = llvm.select %c1, %x1, %y1 : i1, f64
  llvm.store %s0, %a : f64, !llvm.ptr
  llvm.store %s1, %a1 : f64, !llvm.ptr
  llvm.return
}
