// RUN: xdsl-opt %s --split-input-file --verify-diagnostics -p convert-core-to-llvm,ssa-verify | filecheck %s

// CHECK: llvm.mlir.global internal constant @table(#ext.image<4, 0 = "\01\00\02\00">) {{.*}} : !llvm.array<2 x i16>
"memref.global"() <{sym_name = "table", sym_visibility = "private", type = memref<2xi16>, initial_value = dense<[1, 2]> : tensor<2xi16>, constant}> : () -> ()

// A memref is a bare pointer, and an access is one getelementptr.
// CHECK: llvm.func @element(%m: !llvm.ptr, %i: i64) -> f32
// CHECK-NEXT: llvm.getelementptr inbounds %m[0, %i, %i] {{.*}}, !llvm.array<4 x !llvm.array<8 x f32>>
func.func @element(%m: memref<4x8xf32>, %i: index) -> f32 {
  %x = memref.load %m[%i, %i] : memref<4x8xf32>
  func.return %x : f32
}

// A slot leaves its loop, unless one iteration can hand it to the next.
// CHECK-LABEL: llvm.func internal @slots
// CHECK: %shared = llvm.alloca
// CHECK: llvm.cond_br
// CHECK: %fresh = llvm.alloca
func.func private @slots(%n: index, %first: memref<f32>) {
  %last = scf.for %i = %n to %n step %n iter_args(%previous = %first) -> (memref<f32>) {
    %shared = "memref.alloca"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<f32>
    %fresh = "memref.alloca"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<f32>
    "memref.copy"(%previous, %shared) : (memref<f32>, memref<f32>) -> ()
    scf.yield %fresh : memref<f32>
  }
  func.return
}

// A slot that a callee only fills is shared. One that a declared function may keep is not.
// CHECK-LABEL: llvm.func @lent
// CHECK: %filled = llvm.alloca
// CHECK: llvm.cond_br
// CHECK: %kept = llvm.alloca
func.func private @keep(memref<f32>)
func.func @lent(%n: index, %x: f32) {
  scf.for %i = %n to %n step %n {
    %filled = memref.alloca() : memref<f32>
    %kept = memref.alloca() : memref<f32>
    func.call @fill(%filled, %x) : (memref<f32>, f32) -> ()
    func.call @keep(%kept) : (memref<f32>) -> ()
  }
  func.return
}
func.func private @fill(%m: memref<f32>, %x: f32) {
  memref.store %x, %m[] : memref<f32>
  func.return
}

// CHECK: llvm.mlir.global external @halves(#ext.image<4000, 0 = "\00\00\00?" * 1000>)
"memref.global"() <{sym_name = "halves", sym_visibility = "public", type = memref<1000xf32>, initial_value = dense<0.5> : tensor<1000xf32>}> : () -> ()

// What is low already stays, also among core ops.
// CHECK-LABEL: llvm.func @mixed
// CHECK-NEXT: %b = llvm.add %a, %a : i32
// CHECK-NEXT: %c = ext.mull %b, 3 : i32
llvm.func @mixed(%a: i32) -> i32 {
  %b = arith.addi %a, %a : i32
  %c = ext.mull %b, 3 : i32
  llvm.return %c : i32
}

// -----

// CHECK: the layout of {{.*}} is not supported: it has no strides
func.func private @tiled(memref<8xf32, affine_map<(i) -> (i floordiv 2, i mod 2)>>)
