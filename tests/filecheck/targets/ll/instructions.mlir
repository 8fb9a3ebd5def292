// RUN: xdsl-opt %s -t ll > %t.ll && filecheck %s < %t.ll
// RUN: clang-22 -w -c %t.ll -o %t.o
// REQUIRES: clang-22

// CHECK: @"odd name\22" = internal constant <{[2 x i8], [6 x i8], ptr}> <{[2 x i8] c"a\0A", [6 x i8] zeroinitializer, ptr getelementptr (i8, ptr @outside, i64 4)}>, align 8
llvm.mlir.global internal constant @"odd name\22"(#ext.image<16, 0 = "a\0A", 8 = @outside + 4>) : !llvm.array<2 x i64>
// CHECK: @outside = external global i32, align 4
llvm.mlir.global external @outside() : i32

// A phi cannot tell two edges from one block apart, so the second takes a detour.
// CHECK-LABEL: define i32 @twice(i1 %arg0, i32 %arg1, i32 %arg2)
// CHECK:      br i1 %arg0, label %label1, label %edge0
// CHECK:      %op0 = phi i32 [%arg1, %label0], [%arg2, %edge0]
// CHECK:      edge0:
// CHECK-NEXT: br label %label1
llvm.func @twice(%c: i1, %a: i32, %b: i32) -> i32 {
  llvm.cond_br %c, ^join(%a : i32), ^join(%b : i32)
^join(%x: i32):
  llvm.return %x : i32
}

// CHECK-LABEL: @extended
// CHECK:      %op0 = mul i32 %arg0, -7
// CHECK-NEXT: %t0 = mul i32 %op0, %arg0
// CHECK-NEXT: %op1 = sub i32 %arg0, %t0
// CHECK-NEXT: %op2 = call i32 @llvm.ctlz.i32(i32 %op1, i1 false)
// CHECK-NEXT: %op3 = fadd float %arg1, 0x3FB99999A0000000
// CHECK-NEXT: switch i32 %op2, label %label1 [
// CHECK-NEXT:   i32 -1, label %label1
// CHECK: declare i32 @llvm.ctlz.i32(i32, i1)
llvm.func @extended(%a: i32, %x: f32) {
  %m = ext.mull %a, -7 : i32
  %s = ext.mul_integrated msub(%m, %a, %a) : i32
  %z = ext.intrinsic ctlz(%s) : i32
  %tenth = llvm.mlir.constant(0.1 : f32) : f32
  %y = llvm.fadd %x, %tenth : f32
  ext.switch %z : i32, ^done [-1: ^done]
^done:
  llvm.return
}
