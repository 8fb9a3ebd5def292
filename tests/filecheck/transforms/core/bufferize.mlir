// RUN: lowerdeck opt %s -p core-bufferize | filecheck %s

!t = tensor<?xf32>

// An argument is not the function's to write, so it is copied once. The rest is in place.
// CHECK-LABEL: func.func @chain(%{{.*}}: memref<?xf32>, %x: f32, %i: index) -> memref<?xf32>
// CHECK: %[[NEW:.*]] = memref.alloc
// CHECK-NEXT: memref.copy
// CHECK-NEXT: memref.store %x, %[[NEW]][%i]
// CHECK-NEXT: memref.store %x, %[[NEW]][%i]
// CHECK-NEXT: func.return %[[NEW]]
func.func @chain(%t: !t, %x: f32, %i: index) -> !t {
  %a = tensor.insert %x into %t[%i] : !t
  %b = tensor.insert %x into %a[%i] : !t
  return %b : !t
}

// The old tensor is read again, so even a writable one must not change.
// CHECK-LABEL: func.func @read_again
// CHECK: %[[NEW:.*]] = memref.alloc
// CHECK-NEXT: memref.copy
// CHECK-NEXT: memref.store %x, %[[NEW]]
// CHECK-NEXT: memref.load %[[NEW]]
// CHECK-NEXT: memref.dealloc %[[NEW]]
// CHECK-NEXT: memref.load %t
func.func @read_again(%t: !t {bufferization.writable = true}, %x: f32, %i: index) -> (f32, f32) {
  %a = tensor.insert %x into %t[%i] : !t
  %new = tensor.extract %a[%i] : !t
  %old = tensor.extract %t[%i] : !t
  return %new, %old : f32, f32
}

// A tiled loop neither copies nor carries anything.
// CHECK-LABEL: func.func @tiled
// CHECK-NEXT: scf.for %i = %n to %n step %n {
// CHECK-NEXT: %[[TILE:.*]] = memref.subview %t[%i] [4] [1]
// CHECK-NEXT: linalg.mul ins(%[[TILE]], %[[TILE]] : {{.*}}) outs(%[[TILE]] :
// CHECK-NEXT: }
// CHECK-NEXT: memref.load %t
func.func @tiled(%t: !t {bufferization.writable = true}, %n: index) -> f32 {
  %r = scf.for %i = %n to %n step %n iter_args(%all = %t) -> !t {
    %tile = tensor.extract_slice %all[%i] [4] [1] : !t to tensor<4xf32>
    %new = linalg.mul ins(%tile, %tile : tensor<4xf32>, tensor<4xf32>) outs(%tile : tensor<4xf32>) -> tensor<4xf32>
    %next = tensor.insert_slice %new into %all[%i] [4] [1] : tensor<4xf32> into !t
    scf.yield %next : !t
  }
  %x = tensor.extract %r[%n] : !t
  return %x : f32
}

// Each elementwise op after the first writes over its input.
// CHECK-LABEL: func.func @elementwise
// CHECK: %[[NEW:.*]] = memref.alloc
// CHECK-NOT: memref.{{alloc|copy}}
// CHECK: func.return %[[NEW]]
func.func @elementwise(%t: !t) -> !t {
  %a = arith.mulf %t, %t : !t
  %b = arith.addf %a, %t : !t
  %c = math.sqrt %b : !t
  return %c : !t
}

// A loop that makes a new tensor each time frees the one before.
// CHECK-LABEL: func.func @growing
// CHECK: scf.for {{.*}} iter_args(%[[OLD:.*]] = %{{.*}}) -> (memref<?xf32>)
// CHECK: %[[NEW:.*]] = memref.alloc
// CHECK: memref.dealloc %[[OLD]]
// CHECK-NEXT: scf.yield %[[NEW]]
func.func @growing(%t: !t, %n: index) -> !t {
  %r = scf.for %i = %n to %n step %n iter_args(%all = %t) -> !t {
    %next = tensor.concat dim(0) %all, %all : (!t, !t) -> !t
    scf.yield %next : !t
  }
  return %r : !t
}

// One of two buffers moves out of a choice, and the other is freed.
// CHECK-LABEL: func.func @choice
// CHECK: %[[A:.*]] = memref.alloc
// CHECK: %[[B:.*]] = memref.alloc
// CHECK: scf.if
// CHECK-NEXT: memref.dealloc %[[B]]
// CHECK-NEXT: scf.yield %[[A]]
// CHECK-NEXT: else
// CHECK-NEXT: memref.dealloc %[[A]]
// CHECK-NEXT: scf.yield %[[B]]
func.func @choice(%c: i1, %x: f32, %n: index) -> !t {
  %a = tensor.splat %x[%n] : !t
  %b = tensor.splat %x[%n] : !t
  %r = arith.select %c, %a, %b : !t
  return %r : !t
}

// A private function updates its caller's buffer. A small one is on the stack.
// CHECK-LABEL: func.func private @step(%t: memref<2xf32>, %x: f32, %i: index) {
// CHECK-NEXT: memref.store %x, %t[%i]
// CHECK-LABEL: func.func @caller
// CHECK-NEXT: %[[SLOT:.*]] = memref.alloca() : memref<2xf32>
// CHECK-NOT: memref.{{alloc|copy|dealloc}}
// CHECK: func.call @step(%[[SLOT]], %x, %i)
// CHECK-NEXT: memref.load %[[SLOT]]
// CHECK-NEXT: func.return
func.func private @step(%t: tensor<2xf32>, %x: f32, %i: index) -> tensor<2xf32> {
  %a = tensor.insert %x into %t[%i] : tensor<2xf32>
  return %a : tensor<2xf32>
}
func.func @caller(%x: f32, %i: index) -> f32 {
  %a = tensor.from_elements %x, %x : tensor<2xf32>
  %b = call @step(%a, %x, %i) : (tensor<2xf32>, f32, index) -> tensor<2xf32>
  %y = tensor.extract %b[%i] : tensor<2xf32>
  return %y : f32
}

// A function without tensors stays as it is, and its memory is its own affair.
// CHECK-LABEL: func.func @no_tensors
// CHECK-NEXT: memref.alloc() : memref<2xf32>
// CHECK-NEXT: func.return
func.func @no_tensors() {
  %m = memref.alloc() : memref<2xf32>
  return
}
