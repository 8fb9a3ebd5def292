// REQUIRES: dot
// RUN: xdsl-opt %s -t dot -o %t && filecheck %s < %t
// RUN: dot -Tsvg %t | filecheck %s --check-prefix=DRAWN

// Loops are nested boxes, edges show their kind, and a back edge is ranked as if it ran forwards.
// CHECK:      label="loop, depth 1"
// CHECK-NEXT: f0b1 {{.*}}^outer(%i: i32, %s: i32)  // runs 8.26x
// CHECK-NEXT: f0b3 {{.*}}cf.switch
// CHECK-NEXT: subgraph cluster_f0b2 {
// CHECK-NEXT: label="loop, depth 2"
// CHECK:      f0b1 -> f0b2 [label="true"
// CHECK-NEXT: f0b1 -> f0b4 [label="false"
// CHECK:      f0b1 -> f0b3 [label="default" {{.*}} dir=back
// CHECK-NEXT: f0b3 -> f0b4 {{.*}} label="7"]

// A name stays data, whatever Graphviz would make of it.
// DRAWN: >@f\N&lt;b&gt;&quot;</text>
func.func @"f\\N<b>\""(%n: i32) -> i32 {
  %z = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  cf.br ^outer(%z, %z : i32, i32)
^outer(%i: i32, %s: i32):
  %c = arith.cmpi slt, %i, %n : i32
  cf.cond_br %c, ^inner(%z, %s : i32, i32), ^done
^inner(%j: i32, %t: i32):
  %u = arith.addi %t, %j : i32
  %k = arith.addi %j, %one : i32
  %d = arith.cmpi slt, %k, %i : i32
  cf.cond_br %d, ^inner(%k, %u : i32, i32), ^next
^next:
  %i2 = arith.addi %i, %one : i32
  cf.switch %i2 : i32, [default: ^outer(%i2, %u : i32, i32), 7: ^done]
^done:
  func.return %s : i32
}
