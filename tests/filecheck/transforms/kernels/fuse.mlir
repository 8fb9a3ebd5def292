// RUN: lowerdeck opt %s -p kernel-fuse | filecheck %s

!t = tensor<64x32xf32>
!m = memref<64x32xf32>

// A chain on tensors becomes one op, and nothing in between is written.
// CHECK-LABEL: func.func @chain
// CHECK:      linalg.generic
// CHECK-SAME: iterator_types = ["parallel", "reduction"]} ins(%a, %b : memref<64x32xf32>, memref<64x32xf32>) outs(%{{\w+}} : memref<64xf32>)
// CHECK-NEXT: ^bb
// CHECK-NEXT: arith.subf
// CHECK-NEXT: arith.mulf {{.*}} {ext.rounded}
// CHECK-NEXT: arith.addf
// CHECK-NOT:  linalg.generic
// CHECK:      func.return
func.func @chain(%a: !t, %b: !t, %zeros: tensor<64xf32>) -> tensor<64xf32> {
  %difference = arith.subf %a, %b : !t
  %square = arith.mulf %difference, %difference : !t
  %sums = linalg.reduce { arith.addf } ins(%square : !t) outs(%zeros : tensor<64xf32>) dimensions = [1]
  return %sums : tensor<64xf32>
}

// What is read later is still written.
// CHECK-LABEL: func.func @both_results
// CHECK:      linalg.generic {{.*}} outs(%{{\w+}}, %{{\w+}} : memref<64x32xf32>, memref<64x32xf32>)
// CHECK-NOT:  linalg.generic
// CHECK:      func.return
func.func @both_results(%a: !t, %b: !t) -> (!t, !t) {
  %sum = arith.addf %a, %b : !t
  %negated = arith.negf %sum : !t
  return %sum, %negated : !t, !t
}

// %out may overlap %a, so the two ops stay for that case. The free waits for them.
// CHECK-LABEL: func.func @temporary
// CHECK:      scf.if
// CHECK-NEXT:   linalg.generic {{.*}} ins(%a : memref<64x32xf32>) outs(%out : memref<64x32xf32>)
// CHECK:      } else {
// CHECK-NEXT:   linalg.add
// CHECK-NEXT:   linalg.mul
// CHECK-NEXT: }
// CHECK-NEXT: memref.dealloc %t
func.func @temporary(%a: !m, %out: !m) {
  %t = memref.alloc() : !m
  linalg.add ins(%a, %a : !m, !m) outs(%t : !m)
  linalg.mul ins(%t, %t : !m, !m) outs(%out : !m)
  memref.dealloc %t : !m
  return
}

// A test at run time would save no array here.
// CHECK-LABEL: func.func @all_arguments
// CHECK-NEXT: linalg.add
// CHECK-NEXT: linalg.mul
func.func @all_arguments(%a: !m, %t: !m, %out: !m) {
  linalg.add ins(%a, %a : !m, !m) outs(%t : !m)
  linalg.mul ins(%t, %t : !m, !m) outs(%out : !m)
  return
}

// CHECK-LABEL: func.func @store_between
// CHECK-NOT: linalg.generic
func.func @store_between(%a: !m, %out: !m, %x: f32, %i: index) {
  %t = memref.alloc() : !m
  linalg.add ins(%a, %a : !m, !m) outs(%t : !m)
  memref.store %x, %a[%i, %i] : !m
  linalg.mul ins(%t, %t : !m, !m) outs(%out : !m)
  return
}

// CHECK-LABEL: func.func @input_overwritten_between
// CHECK-NOT: linalg.generic
func.func @input_overwritten_between(%a: !m, %out: !m, %x: f32) {
  %t = memref.alloc() : !m
  linalg.add ins(%a, %a : !m, !m) outs(%t : !m)
  linalg.fill ins(%x : f32) outs(%a : !m)
  linalg.mul ins(%t, %t : !m, !m) outs(%out : !m)
  return
}

// A product reads each element many times.
// CHECK-LABEL: func.func @into_a_product
// CHECK-NOT: linalg.generic
// CHECK: func.return
func.func @into_a_product(%a: !m, %b: memref<32x32xf32>, %out: !m) {
  %t = memref.alloc() : !m
  linalg.add ins(%a, %a : !m, !m) outs(%t : !m)
  linalg.matmul ins(%t, %b : !m, memref<32x32xf32>) outs(%out : !m)
  return
}
