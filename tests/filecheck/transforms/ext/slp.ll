; RUN: xdsl-opt %s -p 'ext-slp{target=aarch64},ssa-dce' | filecheck %s

; CHECK-LABEL: @adds(
; CHECK-DAG:   %[[A:.*]] = llvm.load {{.*}} -> vector<2xf64>
; CHECK-DAG:   %[[B:.*]] = llvm.load {{.*}} -> vector<2xf64>
; CHECK:       %[[SUM:.*]] = llvm.fadd {{.*}} : vector<2xf64>
; CHECK-NEXT:  llvm.store %[[SUM]]
; CHECK-NEXT:  llvm.return
define void @adds(ptr noalias %a, ptr %b) {
  %a1 = getelementptr double, ptr %a, i64 1
  %b1 = getelementptr double, ptr %b, i64 1
  %x0 = load double, ptr %a
  %y0 = load double, ptr %b
  %s0 = fadd double %x0, %y0
  store double %s0, ptr %a
  %x1 = load double, ptr %a1
  %y1 = load double, ptr %b1
  %s1 = fadd double %y1, %x1
  store double %s1, ptr %a1
  ret void
}

; One lane adds and one subtracts, and one operand is crossed.
; CHECK-LABEL: @alternates(
; CHECK:       llvm.shufflevector {{.*}} [1, 0]
; CHECK:       llvm.fmul {{.*}} : vector<2xf64>
; CHECK:       llvm.fsub {{.*}} : vector<2xf64>
; CHECK:       llvm.fadd {{.*}} : vector<2xf64>
; CHECK:       llvm.shufflevector {{.*}} [0, 3]
define void @alternates(ptr %a, ptr %b) {
  %a1 = getelementptr double, ptr %a, i64 1
  %b1 = getelementptr double, ptr %b, i64 1
  %x0 = load double, ptr %a
  %x1 = load double, ptr %a1
  %y0 = load double, ptr %b
  %y1 = load double, ptr %b1
  %p0 = fdiv double %x0, %y0
  %p1 = fdiv double %x1, %y1
  %q0 = fmul double %y1, 3.0
  %q1 = fmul double %y0, 3.0
  %s0 = fsub double %p0, %q0
  %s1 = fadd double %q1, %p1
  store double %s0, ptr %a
  store double %s1, ptr %a1
  ret void
}

; CHECK-LABEL: @any_order(
; CHECK:       ext.reduce fadd unordered {{.*}} : vector<4xf32>
define float @any_order(ptr %a) {
  %a1 = getelementptr float, ptr %a, i64 1
  %a2 = getelementptr float, ptr %a, i64 2
  %a3 = getelementptr float, ptr %a, i64 3
  %x0 = load float, ptr %a
  %x1 = load float, ptr %a1
  %x2 = load float, ptr %a2
  %x3 = load float, ptr %a3
  %p0 = fmul float %x0, %x0
  %p1 = fmul float %x1, %x1
  %p2 = fmul float %x2, %x2
  %p3 = fmul float %x3, %x3
  %s1 = fadd reassoc float %p0, %p2
  %s2 = fadd reassoc float %s1, %p1
  %s3 = fadd reassoc float %s2, %p3
  ret float %s3
}

; Each of the rest must stay scalar.
; CHECK-LABEL: @may_overlap(
; CHECK-NOT:   vector<
define void @may_overlap(ptr %a, ptr %b) {
  %a1 = getelementptr double, ptr %a, i64 1
  %b1 = getelementptr double, ptr %b, i64 1
  %y0 = load double, ptr %b
  %s0 = fdiv double %y0, 3.0
  store double %s0, ptr %a
  %y1 = load double, ptr %b1
  %s1 = fdiv double %y1, 3.0
  store double %s1, ptr %a1
  ret void
}

define float @in_order(ptr %a) {
  %a1 = getelementptr float, ptr %a, i64 1
  %a2 = getelementptr float, ptr %a, i64 2
  %a3 = getelementptr float, ptr %a, i64 3
  %x0 = load float, ptr %a
  %x1 = load float, ptr %a1
  %x2 = load float, ptr %a2
  %x3 = load float, ptr %a3
  %p0 = fmul float %x0, %x0
  %p1 = fmul float %x1, %x1
  %p2 = fmul float %x2, %x2
  %p3 = fmul float %x3, %x3
  %s1 = fadd float %p0, %p1
  %s2 = fadd float %s1, %p2
  %s3 = fadd float %s2, %p3
  ret float %s3
}

define void @gains_nothing(ptr %a, i64 %x, i64 %y) {
  %a1 = getelementptr i64, ptr %a, i64 1
  store i64 %x, ptr %a
  store i64 %y, ptr %a1
  ret void
}
