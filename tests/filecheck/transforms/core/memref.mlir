// RUN: xdsl-opt %s -p convert-core-to-llvm,ssa-verify | filecheck %s

// A descriptor comes word by word, and only the words that the type leaves open are read.
// CHECK-LABEL: llvm.func @dynamic
// CHECK-SAME: (%{{.*}}: !llvm.ptr, %m: !llvm.ptr, %{{.*}}: i64, %{{.*}}: i64, %{{.*}}: i64, %[[STRIDE:.*]]: i64, %{{.*}}: i64, %i: i64) -> f32
// CHECK-NEXT: %[[SKIPPED:.*]] = llvm.mul %i, %[[STRIDE]]
// CHECK-NEXT: %[[ROW:.*]] = llvm.getelementptr inbounds %m[%[[SKIPPED]]]
// CHECK-NEXT: llvm.getelementptr inbounds %[[ROW]][%i]
// CHECK-NEXT: llvm.load
// CHECK-NEXT: llvm.return
func.func @dynamic(%m: memref<?x?xf32>, %i: index) -> f32 {
  %x = memref.load %m[%i, %i] : memref<?x?xf32>
  func.return %x : f32
}

// Static rows are subscripted as in C.
// CHECK-LABEL: llvm.func @rows
// CHECK-NEXT: llvm.getelementptr inbounds %n[%j, %j] {{.*}}, !llvm.array<8 x f32>
func.func @rows(%n: memref<?x8xf32>, %j: index) -> f32 {
  %x = memref.load %n[%j, %j] : memref<?x8xf32>
  func.return %x : f32
}

// The module's own calls bring the allocated pointer. Others bring a bare one, as ever.
// CHECK: llvm.func internal @release.descriptors(%[[ALLOCATED:[^:]*]]: !llvm.ptr,
// CHECK-NEXT: llvm.call @free(%[[ALLOCATED]])
// CHECK: llvm.func @release(%{{[^:]*}}: !llvm.ptr) {
// CHECK: llvm.call @release.descriptors
func.func @release(%m: memref<4xf32>) {
  memref.dealloc %m : memref<4xf32>
  func.return
}

// A function that only reads and writes elements needs no second form.
// CHECK-NOT: .descriptors(
// CHECK: llvm.func @fill(%cell: !llvm.ptr, %y: f32)
func.func @fill(%cell: memref<f32>, %y: f32) {
  memref.store %y, %cell[] : memref<f32>
  func.return
}
