; RUN: lowerdeck opt %s -p ssa-simplify --verify-each -t ll | filecheck %s

define i32 @constants(i32 %x) {
  %a = add i32 3, %x
  %b = sub i32 %a, 10
  %c = mul i32 %b, 4
  ret i32 %c
}
; CHECK-LABEL: @constants
; CHECK:       %[[SUM:\w+]] = add i32 %arg0, -7
; CHECK-NEXT:  shl i32 %[[SUM]], 2

define i32 @cancels(i32 %x, i32 %y) {
  %a = add i32 %x, %y
  %b = sub i32 %a, %y
  %c = xor i32 %b, %y
  %d = xor i32 %c, %y
  ret i32 %d
}
; CHECK-LABEL: @cancels
; CHECK-NEXT:  :
; CHECK-NEXT:  ret i32 %arg0

; x + 1 > x only if the sum promises not to wrap.
define i1 @promised(i32 %x) {
  %a = add nsw i32 %x, 1
  %c = icmp sgt i32 %a, %x
  ret i1 %c
}
define i1 @wraps(i32 %x) {
  %a = add i32 %x, 1
  %c = icmp sgt i32 %a, %x
  ret i1 %c
}
; CHECK-LABEL: @promised
; CHECK:       ret i1 true
; CHECK-LABEL: @wraps
; CHECK:       icmp sgt

define i1 @truth_value(i32 %x, i32 %y) {
  %less = icmp slt i32 %x, %y
  %wide = zext i1 %less to i32
  %not = icmp eq i32 %wide, 0
  ret i1 %not
}
; CHECK-LABEL: @truth_value
; CHECK:       %[[C:\w+]] = icmp sge i32 %arg0, %arg1
; CHECK-NEXT:  ret i1 %[[C]]

define i32 @rotate(i32 %x) {
  %high = shl i32 %x, 5
  %low = lshr i32 %x, 27
  %r = or i32 %low, %high
  ret i32 %r
}
; CHECK-LABEL: define i32 @rotate
; CHECK:       @llvm.fshl.i32(i32 %arg0, i32 %arg0, i32 5)

; Halving is exact. Adding zero changes -0.0, and a third has no exact reciprocal.
define float @floats(float %x) {
  %a = fdiv float %x, 2.0
  %b = fadd float %a, 0.0
  %c = fdiv float %b, 3.0
  %d = fsub float %c, 0.0
  ret float %d
}
; CHECK-LABEL: @floats
; CHECK:       fmul
; CHECK-NEXT:  fadd
; CHECK-NEXT:  fdiv
; CHECK-NEXT:  ret

define i32 @by_zero() {
  %q = sdiv i32 1, 0
  ret i32 %q
}
; CHECK-LABEL: @by_zero
; CHECK:       sdiv i32 1, 0

; CHECK-LABEL: @subtract_product
; CHECK-NOT: fneg
; CHECK: fmul
; CHECK-NEXT: fsub
define double @subtract_product(double %x, double %y, double %z) {
  %negated = fneg double %x
  %product = fmul contract double %negated, %y
  %sum = fadd contract double %product, %z
  ret double %sum
}
