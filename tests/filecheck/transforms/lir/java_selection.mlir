// RUN: xdsl-opt %s -p convert-hir-to-lir | filecheck %s

// A symbol is an immediate or a displacement, and the thread is r15.
// CHECK-LABEL: @checks
// CHECK-SAME: mach.convention = "java"
// CHECK:      [[ARRAY:%.*]] = mach.copy rdi : ref
// CHECK:      lir.cmp8mi mem<[[ARRAY]]>, 0 {lir.null_check = #hir.position<1>}
// CHECK-NEXT: [[LENGTH:%.*]] = lir.mov32rm mem<@length>
// CHECK-NEXT: lir.cmp32ri [[LENGTH]], 3
// CHECK-NEXT: lir.trap_if "be", @ld_throw_index, 3, [[LENGTH]] {lir.at = #hir.position<2>}
// CHECK-NEXT: lir.mov32mi mem<r15>, @class.A
// CHECK-NEXT: lir.lock_add32mi
hir.func @checks(%array: !llvm.ptr<1>) {
  hir.trap_null %array at 1
  %three = llvm.mlir.constant(3 : i32) : i32
  %static = hir.symbol "length" : !llvm.ptr
  %length = llvm.load %static : !llvm.ptr -> i32
  hir.trap_bounds %three, %length at 2
  %class = hir.symbol "class.A" : i32
  %thread = hir.thread
  llvm.store %class, %thread : i32, !llvm.ptr
  hir.fence
  llvm.return
}

// The runtime keeps registers and a method does not. A result exists only on the first edge.
// CHECK-LABEL: @calls
// CHECK:      mach.call @ld_monitor_enter, clobbers<preserving>, implicit rdi
// CHECK:      mach.invoke @method.A.f, clobbers<java>, implicit rdi, implicit_def rax, [[RETURNED:\^[a-z0-9]+]], ^
// CHECK-NEXT: [[RETURNED]]:
// CHECK-NEXT: mach.copy rax : ref
hir.func @calls(%object: !llvm.ptr<1>) -> !llvm.ptr<1> {
  hir.native_call "ld_monitor_enter" %object : (!llvm.ptr<1>) -> () at 1
  %r = hir.native_invoke "method.A.f" %object : (!llvm.ptr<1>) -> !llvm.ptr<1> to ^done else ^pad at 2
^done:
  llvm.return %r : !llvm.ptr<1>
^pad:
  llvm.return %object : !llvm.ptr<1>
}
