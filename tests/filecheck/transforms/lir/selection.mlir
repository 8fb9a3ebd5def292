// RUN: xdsl-opt %s -p convert-llvm-to-lir | filecheck %s

// The index is sign-extended, and its arithmetic stays explicit.
// CHECK-LABEL: @element
// CHECK:      [[INDEX:%.*]] = lir.movsx64_32rr
// CHECK-NEXT: [[ADDRESS:%.*]] = lir.lea64 mem<%{{.*}}, [[INDEX]] * 8>
// CHECK-NEXT: lir.movsdrm mem<[[ADDRESS]], 16>
llvm.func @element(%p: !llvm.ptr, %i: i32) -> f64 {
  %row = llvm.getelementptr %p[%i] : (!llvm.ptr, i32) -> !llvm.ptr, f64
  %q = llvm.getelementptr %row[2] : (!llvm.ptr) -> !llvm.ptr, f64
  %v = llvm.load %q : !llvm.ptr -> f64
  llvm.return %v : f64
}

// 10 is 5 << 1, and 11 has no such form.
// CHECK-LABEL: @products
// CHECK:      [[FIVE:%.*]] = lir.lea32 mem<[[X:%.*]], [[X]] * 4>
// CHECK-NEXT: [[TEN:%.*]] = lir.shl32ri [[FIVE]], 1
// CHECK-NEXT: lir.imul32ri [[TEN]], 11
llvm.func @products(%x: i32) -> i32 {
  %10 = llvm.mlir.constant(10 : i32) : i32
  %11 = llvm.mlir.constant(11 : i32) : i32
  %a = llvm.mul %x, %10 : i32
  %b = llvm.mul %a, %11 : i32
  llvm.return %b : i32
}

// A 32-bit instruction clears the upper half, but a parameter's is arbitrary.
// CHECK-LABEL: @extensions
// CHECK:      [[WIDE:%.*]] = lir.mov32rr
// CHECK-NEXT: [[SUM:%.*]] = lir.add32rr
// CHECK-NEXT: lir.xor64rr [[WIDE]], [[SUM]]
llvm.func @extensions(%x: i32, %y: i32) -> i64 {
  %a = llvm.zext %x : i32 to i64
  %sum = llvm.add %x, %y : i32
  %b = llvm.zext %sum : i32 to i64
  %r = llvm.xor %a, %b : i64
  llvm.return %r : i64
}

// CHECK-LABEL: @choice
// CHECK:      lir.test32ri %{{.*}}, 4
// CHECK-NEXT: lir.cmov64rr %{{.*}}, %{{.*}}, "e"
llvm.func @choice(%bits: i32, %a: i64, %b: i64) -> i64 {
  %0 = llvm.mlir.constant(0 : i32) : i32
  %4 = llvm.mlir.constant(4 : i32) : i32
  %bit = llvm.and %bits, %4 : i32
  %clear = llvm.icmp "eq" %bit, %0 : i32
  %r = llvm.select %clear, %a, %b : i1, i64
  llvm.return %r : i64
}

// `minss` gives its second source for a NaN, as this select does. Equality tests parity too.
// CHECK-LABEL: @floats
// CHECK:      lir.minssrr
// CHECK-NEXT: lir.ucomissrr
// CHECK-NEXT: lir.jcc "e_and_np"
llvm.func @floats(%a: f32, %b: f32) -> f32 {
  %less = llvm.fcmp "olt" %a, %b : f32
  %least = llvm.select %less, %a, %b : i1, f32
  %same = llvm.fcmp "oeq" %least, %a : f32
  llvm.cond_br %same, ^yes, ^no
^yes:
  llvm.return %a : f32
^no:
  llvm.return %b : f32
}
