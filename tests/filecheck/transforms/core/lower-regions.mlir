// RUN: xdsl-opt %s --split-input-file --verify-diagnostics -p core-lower-regions | filecheck %s
// RUN: xdsl-opt %s --split-input-file --verify-diagnostics -p lowerdeck-optimize | filecheck %s

// CHECK: llvm.func @structured
// CHECK-NOT: scf.
func.func @structured(%c: i1, %x: i32, %y: i32) -> i32 {
  %r = scf.if %c -> (i32) {
    scf.yield %x : i32
  } else {
    scf.yield %y : i32
  }
  func.return %r : i32
}

// -----

// A plain CFG stays in its own dialects.
// CHECK: func.func @plain
// CHECK-NEXT: arith.addi
func.func @plain(%x: i32, %y: i32) -> i32 {
  %r = arith.addi %x, %y : i32
  func.return %r : i32
}

// -----

// CHECK: 'test.op' is not supported
func.func @unknown(%c: i1) {
  scf.if %c {
    "test.op"() : () -> ()
  }
  func.return
}
