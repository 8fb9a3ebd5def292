// RUN: xdsl-opt %s -p convert-llvm-to-a64 | filecheck %s

// Each of the extended IR's products is one instruction.
llvm.func @products(%a: i32, %b: i32) -> i32 {
  %0 = ext.mull %a, 9 : i32
  %1 = ext.mull %0, -7 : i32
  %2 = ext.mul_integrated madd(%1, %b, %a) : i32
  %3 = ext.mul_integrated msub(%2, %b, %a) : i32
  %4 = ext.mul_integrated mneg(%3, %b) : i32
  llvm.return %4 : i32
}
// CHECK-LABEL: @products
// CHECK:      %2 = a64.add_w %0, %0, "lsl", 3
// CHECK-NEXT: %3 = a64.sub_w %2, %2, "lsl", 3
// CHECK-NEXT: %4 = a64.madd_w %3, %1, %0
// CHECK-NEXT: %5 = a64.msub_w %4, %1, %0
// CHECK-NEXT: %6 = a64.mneg_w %5, %1

// An access scales its index by its own size, but by no other.
llvm.func @scaled(%p: !llvm.ptr, %i: i32) {
  %a = llvm.getelementptr %p[%i] : (!llvm.ptr, i32) -> !llvm.ptr, f32
  %b = llvm.getelementptr %p[%i] : (!llvm.ptr, i32) -> !llvm.ptr, f64
  %x = llvm.load %a : !llvm.ptr -> f32
  llvm.store %x, %b : f32, !llvm.ptr
  llvm.return
}
// CHECK-LABEL: @scaled
// CHECK:      %2 = a64.ldr_s %0, %1, "sxtw", 2
// CHECK-NEXT: %3 = a64.add_x %0, %1, "sxtw", 3
// CHECK-NEXT: a64.str_s %2, %3, 0

// Two comparisons chain, and the select does the increment.
llvm.func @choose(%a: i64, %b: i64) -> i64 {
  %one = llvm.mlir.constant(1 : i64) : i64
  %less = llvm.icmp "slt" %a, %b : i64
  %other = llvm.icmp "ne" %b, %one : i64
  %both = llvm.and %less, %other : i1
  %next = llvm.add %a, %one : i64
  %0 = llvm.select %both, %next, %a : i1, i64
  llvm.return %0 : i64
}
// CHECK-LABEL: @choose
// CHECK:      a64.cmp_x %0, %1
// CHECK-NEXT: a64.ccmp_x %1, 1, 4, "lt"
// CHECK-NEXT: a64.csinc_x %0, %0, "eq"

// A test of one bit needs no flags.
llvm.func @bit(%a: i32) {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %mask = llvm.mlir.constant(64 : i32) : i32
  %bit = llvm.and %a, %mask : i32
  %clear = llvm.icmp "eq" %bit, %zero : i32
  llvm.cond_br %clear, ^yes, ^no
^yes:
  llvm.return
^no:
  llvm.unreachable
}
// CHECK-LABEL: @bit
// CHECK-NEXT: mach.copy x0
// CHECK-NEXT: a64.tbz_w %0, 6

// A word instruction has cleared the upper half; a caller need not have.
llvm.func @widen(%a: i32, %p: !llvm.ptr) -> i64 {
  %sum = llvm.add %a, %a : i32
  %0 = llvm.zext %sum : i32 to i64
  llvm.store %0, %p : i64, !llvm.ptr
  %1 = llvm.zext %a : i32 to i64
  llvm.return %1 : i64
}
// CHECK-LABEL: @widen
// CHECK:      %2 = a64.add_w %0, %0
// CHECK-NEXT: a64.str_x %2, %1, 0
// CHECK-NEXT: a64.ubfx_x %0, 0, 32

// A product of vectors joins its sum, and a constant is made in each lane.
llvm.func @lanes(%p: !llvm.ptr) {
  %three = llvm.mlir.constant(3 : i32) : i32
  %a = llvm.load %p : !llvm.ptr -> vector<4xi32>
  %k = ext.vector splat(%three) : (i32) -> vector<4xi32>
  %product = ext.vector mul(%a, %k) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %sum = ext.vector add(%product, %a) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  llvm.store %sum, %p : vector<4xi32>, !llvm.ptr
  llvm.return
}
// CHECK-LABEL: @lanes
// CHECK:      %1 = a64.ldr_q %0, 0
// CHECK-NEXT: %2 = a64.constant_v 3
// CHECK-NEXT: %3 = a64.mul_v %1, %2, "4s"
// CHECK-NEXT: %4 = a64.add_v %3, %1, "4s"
// CHECK-NEXT: a64.str_q %4, %0, 0

// Zero is an immediate like any other, even beside an operand that could be shifted.
llvm.func @plus_zero(%a: i64) -> i64 {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %two = llvm.mlir.constant(2 : i64) : i64
  %shifted = llvm.shl %a, %two : i64
  %sum = llvm.add %shifted, %zero : i64
  llvm.return %sum : i64
}
// CHECK-LABEL: @plus_zero
// CHECK:      %1 = a64.lsl_x %0, 2
// CHECK-NEXT: a64.add_x %1, 0
