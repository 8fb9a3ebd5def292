// RUN: lowerdeck opt %s -p convert-core-to-llvm,ssa-verify | filecheck %s

// A vector of any rank is flat, so a transposition is one shuffle and a change of shape is nothing.
// CHECK-LABEL: llvm.func @shapes(%v: vector<6xf32>) -> vector<6xf32>
// CHECK-NEXT: %[[T:.*]] = llvm.shufflevector %v, %v [0, 3, 1, 4, 2, 5]
// CHECK-NEXT: llvm.return %[[T]]
func.func @shapes(%v: vector<6xf32>) -> vector<6xf32> {
  %m = vector.shape_cast %v : vector<6xf32> to vector<2x3xf32>
  %t = vector.transpose %m, [1, 0] : vector<2x3xf32> to vector<3x2xf32>
  %r = vector.shape_cast %t : vector<3x2xf32> to vector<6xf32>
  return %r : vector<6xf32>
}

// What is in bounds is a plain load, aligned as one element is.
// CHECK-LABEL: llvm.func @in_bounds
// CHECK-NOT: llvm.cond_br
// CHECK: llvm.load {{.*}} {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
// CHECK-NEXT: llvm.return
func.func @in_bounds(%m: memref<?xf32>, %i: index, %pad: f32) -> vector<4xf32> {
  %r = vector.transfer_read %m[%i], %pad {in_bounds = [true]} : memref<?xf32>, vector<4xf32>
  return %r : vector<4xf32>
}

// What may not be has that as its fast path.
// CHECK-LABEL: llvm.func @may_be_out_of_bounds
// CHECK: llvm.icmp "sge"
// CHECK-NEXT: llvm.cond_br
// CHECK: llvm.load {{.*}} -> vector<4xf32>
// CHECK: ext.masked_load
func.func @may_be_out_of_bounds(%m: memref<?xf32>, %i: index, %pad: f32) -> vector<4xf32> {
  %r = vector.transfer_read %m[%i], %pad : memref<?xf32>, vector<4xf32>
  return %r : vector<4xf32>
}

// So has a masked access. The size of a created mask says whether all its lanes are set.
// CHECK-LABEL: llvm.func @tail
// CHECK-NOT: ext.reduce
// CHECK: llvm.icmp "sgt"
// CHECK: llvm.store {{.*}} : vector<4xf32>
// CHECK: ext.masked_store
func.func @tail(%m: memref<?xf32>, %i: index, %v: vector<4xf32>) {
  %mask = vector.create_mask %i : vector<4xi1>
  vector.maskedstore %m[%i], %mask, %v : memref<?xf32>, vector<4xi1>, vector<4xf32>
  return
}

// A column is one scatter, whose scale is the stride in bytes.
// CHECK-LABEL: llvm.func @column
// CHECK: ext.scatter %{{.*}}[%{{.*}} * 32{{.*}}]
func.func @column(%m: memref<4x8xf32>, %i: index, %v: vector<4xf32>) {
  vector.transfer_write %v, %m[%i, %i]
    {permutation_map = affine_map<(i, j) -> (i)>, in_bounds = [true]} : vector<4xf32>, memref<4x8xf32>
  return
}

// In memory, each row is padded to a power of two.
// CHECK-LABEL: llvm.func @rows
// CHECK: llvm.getelementptr inbounds %{{.*}}[16]
// CHECK-COUNT-2: llvm.store {{.*}} : vector<3xf32>, !llvm.ptr
func.func @rows(%m: memref<vector<2x3xf32>>, %x: f32) {
  %v = vector.broadcast %x : f32 to vector<2x3xf32>
  memref.store %v, %m[] : memref<vector<2x3xf32>>
  return
}

// A sum of floats keeps its order unless it may be reassociated.
// CHECK-LABEL: llvm.func @sums
// CHECK-NEXT: ext.reduce fadd %{{.*}} from
// CHECK-NEXT: ext.reduce fadd unordered
func.func @sums(%v: vector<4xf32>, %x: f32) -> f32 {
  %a = vector.reduction <add>, %v, %x : vector<4xf32> into f32
  %b = vector.reduction <add>, %v, %a fastmath<reassoc> : vector<4xf32> into f32
  return %b : f32
}

// A signature has MLIR's arrays of rows.
// CHECK-LABEL: llvm.func @passed(%{{.*}}: !llvm.array<2 x vector<3xf32>>) -> !llvm.array<3 x vector<2xf32>>
// CHECK-LABEL: llvm.func @_mlir_ciface_passed(%{{.*}}: !llvm.array<2 x vector<3xf32>>) -> !llvm.array<3 x vector<2xf32>>
func.func @passed(%v: vector<2x3xf32>) -> vector<3x2xf32> attributes {llvm.emit_c_interface} {
  %t = vector.transpose %v, [1, 0] : vector<2x3xf32> to vector<3x2xf32>
  return %t : vector<3x2xf32>
}

// A private global without a value is defined here, which is how one of vectors is usually written.
// CHECK: llvm.mlir.global internal @scratch(#ext.image<32>)
memref.global "private" @scratch : memref<2xvector<3xi32>>
