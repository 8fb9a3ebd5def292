// RUN: xdsl-opt %s -p canonicalize,ssa-verify | filecheck %s

// CHECK-LABEL: @folds
// CHECK-NEXT:    %[[TWO:.*]] = llvm.mlir.constant(2 : i32)
// CHECK-NEXT:    %once = ext.freeze %x : i32
// CHECK-NEXT:    %r = ext.intrinsic smax(%once, %[[TWO]])
// CHECK-NEXT:    llvm.return %r
llvm.func @folds(%x: i32) -> i32 {
  %real = llvm.mlir.constant(2.5 : f32) : f32
  %two = ext.fptosi %real : f32 to i32
  %once = ext.freeze %x : i32
  %twice = ext.freeze %once : i32
  %same = ext.intrinsic smin(%twice, %once) : i32
  %r = ext.intrinsic smax(%two, %same) : i32
  llvm.return %r : i32
}

// Constants are made in the dialect of the function.
// CHECK-LABEL: @core
// CHECK-NEXT:    arith.constant 3 : i32
// CHECK-NEXT:    func.return
func.func @core() -> i32 {
  %seven = arith.constant 7 : i32
  %ones = ext.intrinsic ctpop(%seven) : i32
  func.return %ones : i32
}

// CHECK-LABEL: @effects
// CHECK-NEXT:    ext.volatile_load
// CHECK-NEXT:    ext.memclear
// CHECK-NEXT:    ext.barrier
llvm.func @effects(%p: !llvm.ptr) {
  %unused = ext.volatile_load %p : !llvm.ptr -> i32
  ext.memclear %p, 8 align 4
  ext.barrier(%p : !llvm.ptr)
  llvm.return
}

// CHECK-LABEL: @"A.same(LA;)Z"
// CHECK-NEXT:    %[[TRUE:.*]] = llvm.mlir.constant(true)
// CHECK-NEXT:    llvm.return %[[TRUE]]
hir.func @"A.same(LA;)Z"(%a: !hir.ref) -> i1 {
  %same = hir.eq %a, %a
  llvm.return %same : i1
}

// The division goes, but its check may throw.
// CHECK-LABEL: @"A.unused(I)V"
// CHECK-NEXT:    hir.check_zero
// CHECK-NOT:     hir.div
// CHECK:         hir.unwind
hir.func @"A.unused(I)V"(%i: i32) {
  %nonzero = hir.check_zero %i : i32 to ^divide else ^unwind at 0
^divide:
  %unused = hir.div %i, %i, %nonzero : i32
  llvm.return
^unwind:
  hir.unwind
}
