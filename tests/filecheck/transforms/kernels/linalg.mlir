// RUN: lowerdeck opt %s -march=armv8-a -p 'kernel-tile{target=aarch64}' | filecheck %s
// RUN: lowerdeck opt %s -p 'ext-set-march{fp-contract=off},kernel-tile{target=aarch64}' | filecheck %s --check-prefix=EXACT

// EXACT-NOT: fastmath
// EXACT: arith.mulf {{.*}} : vector<4xf32>
// EXACT-NOT: fastmath

!m = memref<?x?xf32>

// Packed, with its sums in vectors. The op stays for small shapes and for overlap.
// CHECK-LABEL: func.func @product
// CHECK:      llvm.alloca {{.*}} !llvm.array<16384 x i8>
// CHECK:      llvm.ptrtoint
// CHECK:      scf.for {{.*}} iter_args({{.*}}) -> (vector<4xf32>, vector<4xf32>, vector<4xf32>,
// CHECK:        arith.mulf {{.*}} fastmath<contract> : vector<4xf32>
// CHECK-NEXT:   arith.addf {{.*}} fastmath<reassoc,contract> : vector<4xf32>
// CHECK:      } else {
// CHECK-NEXT:   linalg.matmul {ext.as_is}
func.func @product(%a: !m, %b: !m, %c: !m) {
  linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m)
  return
}

// Nothing can overlap what was just allocated, and the shapes are known.
// CHECK-LABEL: func.func @no_tests
// CHECK-NOT: scf.if
// CHECK-NOT: llvm.alloca
// CHECK:     arith.addi {{.*}} : vector<4xi32>
// CHECK-NOT: linalg
func.func @no_tests(%a: memref<20x16xi32>) -> memref<16xi32> {
  %sums = memref.alloc() : memref<16xi32>
  linalg.reduce { arith.addi } ins(%a : memref<20x16xi32>) outs(%sums : memref<16xi32>) dimensions = [0]
  return %sums : memref<16xi32>
}

// A sum along rows is the vectoriser's, which needs the flag.
// CHECK-LABEL: func.func @row_sums
// CHECK: scf.for {{.*}} iter_args({{.*}}) -> (f32
// CHECK:   arith.addf {{.*}} fastmath<reassoc,contract> : f32
func.func @row_sums(%a: !m, %sums: memref<?xf32>) {
  linalg.reduce { arith.addf } ins(%a : !m) outs(%sums : memref<?xf32>) dimensions = [1]
  return
}

// One loop does for all three, in the same order, so overlap does not matter.
// CHECK-LABEL: func.func @narrow
// CHECK-NOT: scf.if
// CHECK:     scf.for
// CHECK-NOT: scf.for
func.func @narrow(%a: memref<?x5x3xf32>, %b: memref<?x5x3xf32>) {
  linalg.add ins(%a, %a : memref<?x5x3xf32>, memref<?x5x3xf32>) outs(%b : memref<?x5x3xf32>)
  return
}

// Each frame would hold a panel.
// CHECK-LABEL: func.func @recursive
// CHECK-NOT: llvm.alloca
// CHECK:     func.call
func.func @recursive(%a: !m, %b: !m, %c: !m) {
  linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m)
  func.call @recursive(%b, %a, %c) : (!m, !m, !m) -> ()
  return
}

// CHECK-LABEL: func.func @tiny
// CHECK-NEXT: linalg.matmul ins
func.func @tiny(%a: memref<4x4xf32>, %b: memref<4x4xf32>, %c: memref<4x4xf32>) {
  linalg.matmul ins(%a, %b : memref<4x4xf32>, memref<4x4xf32>) outs(%c : memref<4x4xf32>)
  return
}

// Every element of the output depends on others.
// CHECK-LABEL: func.func @into_its_input
// CHECK-NEXT: linalg.transpose
func.func @into_its_input(%a: !m) {
  linalg.transpose ins(%a : !m) outs(%a : !m) permutation = [1, 0]
  return
}
