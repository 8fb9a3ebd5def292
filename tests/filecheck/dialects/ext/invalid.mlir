// RUN: xdsl-opt %s --split-input-file --verify-diagnostics --parsing-diagnostics | filecheck %s

// CHECK: the operand must be the address of a global
%p = "test.op"() : () -> !llvm.ptr
%q = ext.global_fix %p : !llvm.array<4 x i32>

// -----

// CHECK: a global is viewed as an array, not as i32
%p = llvm.mlir.addressof @g : !llvm.ptr
%q = ext.global_fix %p : i32

// -----

// CHECK: the operand must point to i32 or f32, not i64
%p = "test.op"() : () -> !llvm.ptr
%q = ext.nump2charp %p : i64

// -----

// CHECK: the number of bytes must be positive
%p = "test.op"() : () -> !llvm.ptr
ext.memclear %p, 0 align 4

// -----

// CHECK: the alignment must be a power of two
%p = "test.op"() : () -> !llvm.ptr
ext.memcpy %p, %p, 8 align 3

// -----

// CHECK: 7 is not 1 + 2^k or 1 - 2^k in i32
%x = "test.op"() : () -> i32
%y = ext.mull %x, 7 : i32

// -----

// CHECK: 257 is not 1 + 2^k or 1 - 2^k in i8
%x = "test.op"() : () -> i8
%y = ext.mull %x, 257 : i8

// -----

// CHECK: madd takes 3 of its result's type
%x = "test.op"() : () -> i32
%y = ext.mul_integrated madd(%x, %x) : i32

// -----

// CHECK: sqrt is not defined on i32
%x = "test.op"() : () -> i32
%y = ext.intrinsic sqrt(%x) : i32

// -----

// CHECK: a case value appears twice
llvm.func @f(%x: i32) {
  ext.switch %x : i32, ^a [1: ^a, 1: ^a]
^a:
  llvm.return
}

// -----

// CHECK: a zero run must be longer than the gate, 1
"test.op"() {a = #ext.plain_tensor<i32, gate 1, [1], zeros 1, [2]>} : () -> ()

// -----

// CHECK: an explicit run is empty or has over 1 zeros in a row
"test.op"() {a = #ext.plain_tensor<i32, gate 1, [1, 0, 0, 2]>} : () -> ()

// -----

// CHECK: explicit runs and zero runs must come by turns
"test.op"() {a = #ext.plain_tensor<i32, gate 1, zeros 2, zeros 2>} : () -> ()

// -----

// CHECK: the piece at 4 is empty, overlaps or is out of bounds
"test.op"() {a = #ext.image<8, 4 = @g>} : () -> ()
