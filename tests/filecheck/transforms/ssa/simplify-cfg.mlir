// RUN: lowerdeck opt %s -p ssa-simplify-cfg --verify-each | filecheck %s

func.func @decided(%x: i32, %y: i32) -> i32 {
  %true = arith.constant true
  cf.cond_br %true, ^then, ^else
^then:
  cf.br ^join(%x : i32)
^else:
  cf.br ^join(%y : i32)
^join(%r: i32):
  func.return %r : i32
}
// CHECK-LABEL: @decided
// CHECK-NEXT:  func.return %x

// %same only ever holds %x, and %twin what %i does. The empty block is bypassed.
func.func @arguments(%x: i32, %c: i1) -> (i32, i32) {
  cf.br ^head(%x, %x, %x : i32, i32, i32)
^head(%same: i32, %i: i32, %twin: i32):
  %next = arith.addi %i, %same : i32
  cf.cond_br %c, ^latch, ^exit
^latch:
  cf.br ^head(%same, %next, %next : i32, i32, i32)
^exit:
  func.return %same, %twin : i32, i32
}
// CHECK-LABEL: @arguments
// CHECK:       ^head(%i: i32):
// CHECK:       cf.cond_br %c, ^head(%next : i32), ^exit
// CHECK:       func.return %x, %i

func.func @forever() {
  cf.br ^a
^a:
  cf.br ^b
^b:
  cf.br ^a
}
// CHECK-LABEL: @forever
// CHECK:       ^a:
// CHECK-NEXT:  cf.br ^a

func.func @switch(%x: i32, %y: i32) -> i32 {
  %key = arith.constant -2 : i32
  cf.switch %key : i32, [
    default: ^exit(%key : i32),
    1: ^exit(%x : i32),
    -2: ^exit(%y : i32)
  ]
^exit(%r: i32):
  func.return %r : i32
}
// CHECK-LABEL: @switch
// CHECK-NEXT:  func.return %y
