// RUN: lowerdeck opt %s -p ssa-dce --verify-each | filecheck %s

// The sum only feeds itself, and nothing reaches the last block. The counter decides a branch.
func.func @cycle(%n: i32) {
  %one = arith.constant 1 : i32
  cf.br ^head(%one, %one : i32, i32)
^head(%sum: i32, %i: i32):
  %more = arith.muli %sum, %i : i32
  %next = arith.addi %i, %one : i32
  %again = arith.cmpi slt, %next, %n : i32
  cf.cond_br %again, ^head(%more, %next : i32, i32), ^exit
^exit:
  func.return
^nowhere:
  cf.br ^head(%n, %n : i32, i32)
}
// CHECK-LABEL: @cycle
// CHECK:       ^head(%i: i32):
// CHECK-NEXT:  %next = arith.addi
// CHECK:       cf.cond_br %again, ^head(%next : i32), ^exit
// CHECK-NOT:   ^nowhere

llvm.func @f() -> i32

// An unused load goes. Stores, calls and volatile loads stay.
llvm.func @effects(%p: !llvm.ptr, %x: i32) {
  %unused = llvm.load %p : !llvm.ptr -> i32
  %v = ext.volatile_load %p : !llvm.ptr -> i32
  %r = llvm.call @f() : () -> i32
  llvm.store %x, %p : i32, !llvm.ptr
  llvm.return
}
// CHECK-LABEL: @effects
// CHECK-NEXT:  ext.volatile_load
// CHECK-NEXT:  llvm.call
// CHECK-NEXT:  llvm.store

// A use inside a nested region keeps a value.
func.func @nested(%c: i1, %x: i32) -> i32 {
  %twice = arith.addi %x, %x : i32
  %r = scf.if %c -> (i32) {
    %unused = arith.muli %x, %x : i32
    scf.yield %twice : i32
  } else {
    scf.yield %x : i32
  }
  func.return %r : i32
}
// CHECK-LABEL: @nested
// CHECK-NEXT:  %twice = arith.addi
// CHECK-NEXT:  scf.if
// CHECK-NEXT:  scf.yield %twice
