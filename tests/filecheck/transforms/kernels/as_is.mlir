// RUN: lowerdeck opt %s -p 'lowerdeck-optimize{target=aarch64}' | filecheck %s

// The loop is neither unrolled nor vectorised. %a may overlap %sum, so the store stays in it, but
// the sum is not loaded again.
// CHECK-LABEL: llvm.func @total
// CHECK:     llvm.load %sum
// CHECK:   ^{{.*}}: i32
// CHECK:     llvm.load
// CHECK-NOT: llvm.load
// CHECK:     llvm.store
// CHECK-NOT: llvm.load
// CHECK:     llvm.cond_br {{.*}}ext.as_is
// CHECK-NOT: llvm.load
func.func @total(%a: memref<1000xi32>, %sum: memref<i32>) {
  affine.for %i = 0 to 1000 {
    %x = affine.load %a[%i] : memref<1000xi32>
    %old = affine.load %sum[] : memref<i32>
    %new = arith.addi %old, %x : i32
    affine.store %new, %sum[] : memref<i32>
  } {ext.as_is}
  return
}
