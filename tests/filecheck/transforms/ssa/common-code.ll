; The checks are written by `lowerdeck update-checks`.
; RUN: lowerdeck opt %s -p ssa-common-code --verify-each -t ll | filecheck %s

declare void @report(i32, i32)

; The load is hoisted. The calls differ in one argument, and become one.
; CHECK-LABEL: define void @both_ends(
; CHECK-SAME:  i1 %[[ARG0:.*]], ptr %[[ARG1:.*]], ptr %[[ARG2:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    %[[OP0:.*]] = load i32, ptr %[[ARG1]]
; CHECK-NEXT:    br i1 %[[ARG0]], label %label1, label %label2
; CHECK-NEXT:  label1:
; CHECK-NEXT:    store i32 1, ptr %[[ARG2]]
; CHECK-NEXT:    br label %label3
; CHECK-NEXT:  label2:
; CHECK-NEXT:    br label %label3
; CHECK-NEXT:  label3:
; CHECK-NEXT:    %[[OP1:.*]] = phi i32 [1, %label1], [2, %label2]
; CHECK-NEXT:    call void @report(i32 %[[OP0]], i32 %[[OP1]])
; CHECK-NEXT:    ret void
; CHECK-NEXT:  }
define void @both_ends(i1 %c, ptr %p, ptr %q) {
  br i1 %c, label %left, label %right
left:
  %a = load i32, ptr %p
  store i32 1, ptr %q
  call void @report(i32 %a, i32 1)
  br label %join
right:
  %b = load i32, ptr %p
  call void @report(i32 %b, i32 2)
  br label %join
join:
  ret void
}

; One load comes after a store, and the calls differ in two arguments.
; CHECK-LABEL: define void @neither(
; CHECK-SAME:  i1 %[[ARG0:.*]], ptr %[[ARG1:.*]], ptr %[[ARG2:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    br i1 %[[ARG0]], label %label1, label %label2
; CHECK-NEXT:  label1:
; CHECK-NEXT:    store i32 1, ptr %[[ARG2]]
; CHECK-NEXT:    %[[OP0:.*]] = load i32, ptr %[[ARG1]]
; CHECK-NEXT:    call void @report(i32 %[[OP0]], i32 1)
; CHECK-NEXT:    br label %label3
; CHECK-NEXT:  label2:
; CHECK-NEXT:    %[[OP1:.*]] = load i32, ptr %[[ARG1]]
; CHECK-NEXT:    call void @report(i32 %[[OP1]], i32 2)
; CHECK-NEXT:    br label %label3
; CHECK-NEXT:  label3:
; CHECK-NEXT:    ret void
; CHECK-NEXT:  }
define void @neither(i1 %c, ptr %p, ptr %q) {
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %q
  %a = load i32, ptr %p
  call void @report(i32 %a, i32 1)
  br label %join
right:
  %b = load i32, ptr %p
  call void @report(i32 %b, i32 2)
  br label %join
join:
  ret void
}
