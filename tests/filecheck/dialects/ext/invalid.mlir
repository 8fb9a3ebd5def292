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

// -----

// CHECK: a plain tensor cannot hold i128
"test.op"() {a = #ext.plain_tensor<i128, gate 1, zeros 2>} : () -> ()

// -----

// CHECK: the gate cannot be negative
"test.op"() {a = #ext.plain_tensor<i32, gate -1, zeros 2>} : () -> ()

// -----

// CHECK: a zero next to a zero run belongs to that run
"test.op"() {a = #ext.plain_tensor<i32, gate 1, [1, 0], zeros 2>} : () -> ()

// -----

// CHECK: an atomic access to i128 is not supported
%p = "test.op"() : () -> !llvm.ptr
%x = ext.atomic_load acquire %p : i128

// -----

// CHECK: there is no atomic 'fadd' of i32
%p = "test.op"() : () -> !llvm.ptr
%x = "test.op"() : () -> i32
%y = ext.atomic_update fadd seq_cst %p, %x : i32

// -----

// CHECK: only integers and pointers are compared and exchanged
%p = "test.op"() : () -> !llvm.ptr
%x = "test.op"() : () -> f32
%y = ext.compare_exchange seq_cst %p, %x, %x : f32

// -----

// CHECK: fadd is not defined on these types
%x = "test.op"() : () -> vector<4xi32>
%y = ext.vector fadd(%x, %x) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>

// -----

// CHECK: lane needs a constant from 0 to 3
%x = "test.op"() : () -> vector<4xi32>
%four = llvm.mlir.constant(4 : i32) : i32
%y = ext.vector lane(%x, %four) : (vector<4xi32>, i32) -> i32

// -----

// CHECK: a switch needs a default and one successor for each case
llvm.func @f(%x: i32) {
  "ext.switch"(%x) [^a, ^a] <{case_values = array<i64: 1, 2>, argument_counts = array<i32: 0, 0>}> : (i32) -> ()
^a:
  llvm.return
}

// -----

// CHECK: the argument counts do not match the operands
llvm.func @f(%x: i32) {
  "ext.switch"(%x) [^a, ^a] <{case_values = array<i64: 1>, argument_counts = array<i32: 0, 1>}> : (i32) -> ()
^a:
  llvm.return
}

// -----

// CHECK: a case value must fit 64 bits
llvm.func @f(%x: i64) {
  ext.switch %x : i64, ^a [-9223372036854775809: ^a]
^a:
  llvm.return
}

// -----

// CHECK: a case value is no signed i8
llvm.func @f(%x: i8) {
  "ext.switch"(%x) [^a, ^a] <{case_values = array<i64: 128>, argument_counts = array<i32: 0, 0>}> : (i8) -> ()
^a:
  llvm.return
}

// -----

// CHECK: smin takes 2 of its result's type
%x = "test.op"() : () -> i32
%y = ext.intrinsic smin(%x) : i32

// -----

// CHECK: bswap needs an even number of bytes
%x = "test.op"() : () -> i8
%y = ext.intrinsic bswap(%x) : i8

// -----

// CHECK: expected vectors of scalars with one dimension, all as long
%m, %x = "test.op"() : () -> (vector<3xi1>, vector<4xi32>)
%y = ext.blend %m, %x, %x : vector<3xi1>, vector<4xi32>

// -----

// CHECK: these are not the lanes of a vector<3xi8>
%x = ext.constant [1, 2] : vector<3xi8>

// -----

// CHECK: a lane of i8 cannot hold a float
%x = ext.constant [1.5] : vector<3xi8>

// -----

// CHECK: 'olt' does not compare lanes of i32
%x = "test.op"() : () -> vector<4xi32>
%y = ext.compare "olt" %x, %x : vector<4xi32> to vector<4xi1>

// -----

// CHECK: fadd does not reduce vector<4xi32>
%x = "test.op"() : () -> vector<4xi32>
%y = ext.reduce fadd %x : vector<4xi32>

// -----

// CHECK: the bits of more than 32 lanes do not fit the result
%x = "test.op"() : () -> vector<33xi8>
%y = ext.mask_bits %x : vector<33xi8>

// -----

// CHECK: a type of exception is a symbol or "any", not "all"
%id = ext.type_id "all"

// -----

// CHECK: expected an array, not @type
%e, %s = ext.landing_pad @personality @type

// -----

// CHECK: a landing pad needs a clause
%e, %s = ext.landing_pad @personality []

// -----

// CHECK: the block that an invoke unwinds to needs an ext.landing_pad
llvm.func @f() {
  ext.invoke @f() : () -> () to ^next unwind ^next
^next:
  llvm.return
}

// -----

// CHECK: only an exception may lead to a landing pad
llvm.func @f() {
  ext.invoke @f() : () -> () to ^pad unwind ^pad
^pad:
  %e, %s = ext.landing_pad @personality ["cleanup"]
  llvm.return
}

// -----

// CHECK: an invoke needs a symbol or a pointer to call
llvm.func @f() {
  ext.invoke () : () -> () to ^next unwind ^next
^next:
  llvm.return
}

// -----

// CHECK: the argument counts do not match the operands
llvm.func @f() {
  "ext.invoke"() [^next, ^next] <{callee = @f, argument_counts = array<i32: 0, 1>}> : () -> ()
^next:
  llvm.return
}

// -----

// CHECK: the constraints do not match the arguments and the results
ext.asm "nop", "=r"() : () -> ()
