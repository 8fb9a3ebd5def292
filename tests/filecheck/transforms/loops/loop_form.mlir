// RUN: lowerdeck opt %s -p 'ssa-simplify-cfg{keep_loop_form=true}' --verify-each | filecheck %s
// RUN: lowerdeck opt %s -p ssa-simplify-cfg --verify-each | filecheck %s --check-prefix=PLAIN

// The preheader and the block that joins the back edges stay. Other empty blocks go.
func.func @joined(%x: i32, %c: i1, %d: i1) -> i32 {
  cf.cond_br %c, ^before, ^skip
^before:
  cf.br ^head(%x : i32)
^head(%i: i32):
  %twice = arith.addi %i, %i : i32
  cf.cond_br %d, ^latch(%twice : i32), ^rest
^rest:
  %square = arith.muli %i, %i : i32
  cf.cond_br %c, ^latch(%square : i32), ^exit
^latch(%next: i32):
  cf.br ^head(%next : i32)
^skip:
  cf.br ^exit
^exit:
  func.return %x : i32
}
// CHECK-LABEL: @joined
// CHECK-NEXT:  cf.cond_br %c, ^before, ^exit
// CHECK:       cf.cond_br %d, ^latch(%twice : i32), ^rest
// PLAIN-LABEL: @joined
// PLAIN-NEXT:  cf.cond_br %c, ^head(%x : i32), ^exit
// PLAIN:       cf.cond_br %d, ^head(%twice : i32), ^rest

// An empty block on the only back edge would hide that the loop is rotated.
func.func @rotated(%x: i32, %c: i1) -> i32 {
  cf.br ^head(%x : i32)
^head(%i: i32):
  %next = arith.addi %i, %i : i32
  cf.cond_br %c, ^latch, ^exit
^latch:
  cf.br ^head(%next : i32)
^exit:
  func.return %next : i32
}
// CHECK-LABEL: @rotated
// CHECK:       cf.cond_br %c, ^head(%next : i32), ^exit
