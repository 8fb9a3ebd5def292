; The checks are written by `lowerdeck update-checks`.
; RUN: lowerdeck opt %s -p ssa-thread-jumps --verify-each -t ll | filecheck %s

; The first edge decides the second branch, and the sum is still right on both ways.
; CHECK-LABEL: define i32 @flag(
; CHECK-SAME:  i1 %[[ARG0:.*]], i32 %[[ARG1:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    br i1 %[[ARG0]], label %label1, label %label2
; CHECK-NEXT:  label1:
; CHECK-NEXT:    %[[OP0:.*]] = add i32 0, %[[ARG1]]
; CHECK-NEXT:    %[[OP1:.*]] = icmp ne i32 0, 0
; CHECK-NEXT:    br label %label4
; CHECK-NEXT:  label2:
; CHECK-NEXT:    %[[OP2:.*]] = add i32 %[[ARG1]], %[[ARG1]]
; CHECK-NEXT:    %[[OP3:.*]] = icmp ne i32 %[[ARG1]], 0
; CHECK-NEXT:    br i1 %[[OP3]], label %label3, label %label4
; CHECK-NEXT:  label3:
; CHECK-NEXT:    ret i32 1
; CHECK-NEXT:  label4:
; CHECK-NEXT:    %[[OP4:.*]] = phi i32 [%[[OP0]], %label1], [%[[OP2]], %label2]
; CHECK-NEXT:    ret i32 %[[OP4]]
; CHECK-NEXT:  }
define i32 @flag(i1 %c, i32 %x) {
entry:
  br i1 %c, label %join, label %other
other:
  br label %join
join:
  %flag = phi i32 [0, %entry], [%x, %other]
  %sum = add i32 %flag, %x
  %set = icmp ne i32 %flag, 0
  br i1 %set, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 %sum
}

; Threading the way in would give the loop a second entry.
; CHECK-LABEL: define void @header(
; CHECK-SAME:  i32 %[[ARG0:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    br label %label1
; CHECK-NEXT:  label1:
; CHECK-NEXT:    %[[OP0:.*]] = phi i32 [1, %label0], [%[[ARG0]], %label2]
; CHECK-NEXT:    %[[OP1:.*]] = icmp ne i32 %[[OP0]], 0
; CHECK-NEXT:    br i1 %[[OP1]], label %label2, label %label3
; CHECK-NEXT:  label2:
; CHECK-NEXT:    br label %label1
; CHECK-NEXT:  label3:
; CHECK-NEXT:    ret void
; CHECK-NEXT:  }
define void @header(i32 %x) {
entry:
  br label %head
head:
  %i = phi i32 [1, %entry], [%x, %body]
  %more = icmp ne i32 %i, 0
  br i1 %more, label %body, label %exit
body:
  br label %head
exit:
  ret void
}
