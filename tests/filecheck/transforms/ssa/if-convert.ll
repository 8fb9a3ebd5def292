; The checks are written by `lowerdeck update-checks`.
; RUN: lowerdeck opt %s -p ssa-if-convert --verify-each -t ll | filecheck %s

; CHECK-LABEL: define i32 @cheap(
; CHECK-SAME:  i1 %[[ARG0:.*]], i32 %[[ARG1:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    %[[OP0:.*]] = add i32 %[[ARG1]], 5
; CHECK-NEXT:    %[[OP1:.*]] = select i1 %[[ARG0]], i32 %[[OP0]], i32 %[[ARG1]]
; CHECK-NEXT:    ret i32 %[[OP1]]
; CHECK-NEXT:  }
define i32 @cheap(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  %y = add nsw i32 %x, 5
  br label %join
join:
  %r = phi i32 [%x, %entry], [%y, %then]
  ret i32 %r
}

; CHECK-LABEL: define i32 @may_fault(
; CHECK-SAME:  i1 %[[ARG0:.*]], ptr %[[ARG1:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    br i1 %[[ARG0]], label %label1, label %label2
; CHECK-NEXT:  label1:
; CHECK-NEXT:    %[[OP0:.*]] = load i32, ptr %[[ARG1]]
; CHECK-NEXT:    br label %label2
; CHECK-NEXT:  label2:
; CHECK-NEXT:    %[[OP1:.*]] = phi i32 [0, %label0], [%[[OP0]], %label1]
; CHECK-NEXT:    ret i32 %[[OP1]]
; CHECK-NEXT:  }
define i32 @may_fault(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %join
then:
  %y = load i32, ptr %p
  br label %join
join:
  %r = phi i32 [0, %entry], [%y, %then]
  ret i32 %r
}

; The weights say that the CPU will predict it.
; CHECK-LABEL: define i32 @biased(
; CHECK-SAME:  i1 %[[ARG0:.*]], i32 %[[ARG1:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    br i1 %[[ARG0]], label %label1, label %label2
; CHECK-NEXT:  label1:
; CHECK-NEXT:    %[[OP0:.*]] = add i32 %[[ARG1]], 1
; CHECK-NEXT:    br label %label2
; CHECK-NEXT:  label2:
; CHECK-NEXT:    %[[OP1:.*]] = phi i32 [%[[ARG1]], %label0], [%[[OP0]], %label1]
; CHECK-NEXT:    ret i32 %[[OP1]]
; CHECK-NEXT:  }
define i32 @biased(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %join, !prof !0
then:
  %y = add i32 %x, 1
  br label %join
join:
  %r = phi i32 [%x, %entry], [%y, %then]
  ret i32 %r
}

!0 = !{!"branch_weights", i32 1, i32 2000}
