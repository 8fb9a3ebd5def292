// RUN: xdsl-opt %s -p ssa-verify --split-input-file --verify-diagnostics | filecheck %s

llvm.func @one_arm(%c: i1, %x: i32) -> i32 {
  llvm.cond_br %c, ^then, ^join
^then:
  %y = llvm.add %x, %x : i32
  llvm.br ^join
^join:
  llvm.return %y : i32
}
// CHECK: llvm.return: operand 0 is not dominated by its definition (in "one_arm")

// -----

llvm.func @too_early(%x: i32) -> i32 {
  %z = llvm.add %x, %y : i32
  %y = llvm.add %x, %x : i32
  llvm.return %z : i32
}
// CHECK: llvm.add: operand 1 is not dominated by its definition

// -----

func.func @wrong_argument(%x: i32) {
  cf.br ^next(%x : i32)
^next(%y: i64):
  func.return
}
// CHECK: cf.br: edge 0 passes (i32) to a block that takes (i64)

// -----

llvm.func @wrong_result(%x: i32) -> i64 {
  llvm.return %x : i32
}
// CHECK: llvm.return: returns (i32) from a function that gives (i64)

// -----

// Nothing reaches the block, so it may use anything.
llvm.func @unreachable(%x: i32) -> i32 {
  llvm.return %x : i32
^nowhere:
  %y = llvm.add %y, %x : i32
  llvm.return %y : i32
}
// CHECK: llvm.func @unreachable
