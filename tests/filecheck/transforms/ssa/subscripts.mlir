// RUN: lowerdeck opt %s -p ssa-inline,ssa-displace | filecheck %s

// CHECK-LABEL: @promised
// CHECK-NOT: llvm.add
// CHECK: llvm.return
llvm.func @promised(%p: !llvm.ptr, %i: i32) -> i32 attributes {ext.subscripts_in_range} {
  %one = llvm.mlir.constant(1 : i32) : i32
  %next = llvm.add %i, %one : i32
  %at = llvm.getelementptr %p[%next] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  %value = llvm.load %at : !llvm.ptr -> i32
  llvm.return %value : i32
}

// Without the mark, the sum may wrap.
// CHECK-LABEL: @may_wrap
// CHECK: llvm.add
llvm.func @may_wrap(%p: !llvm.ptr, %i: i32) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %next = llvm.add %i, %one : i32
  %at = llvm.getelementptr %p[%next] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  %value = llvm.load %at : !llvm.ptr -> i32
  llvm.return %value : i32
}

// A caller loses the mark when it takes in a body that lacks it.
// CHECK-LABEL: @caller
// CHECK-NOT: ext.subscripts_in_range
// CHECK: llvm.add
llvm.func @caller(%p: !llvm.ptr, %i: i32) -> i32 attributes {ext.subscripts_in_range} {
  %value = llvm.call @may_wrap(%p, %i) : (!llvm.ptr, i32) -> i32
  llvm.return %value : i32
}
