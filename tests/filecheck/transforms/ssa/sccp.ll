; RUN: lowerdeck opt %s -p ssa-sccp --verify-each -t ll | filecheck %s

; %x stays 1 because the branch that would change it is never taken, and the other way round.
define i32 @optimistic(i1 %again) {
entry:
  br label %head
head:
  %x = phi i32 [1, %entry], [%y, %latch]
  %is = icmp eq i32 %x, 1
  br i1 %is, label %latch, label %change
change:
  br label %latch
latch:
  %y = phi i32 [%x, %head], [2, %change]
  br i1 %again, label %head, label %exit
exit:
  ret i32 %y
}
; CHECK-LABEL: @optimistic
; CHECK-NOT:   icmp
; CHECK:       ret i32 1

; The two zeros are different constants.
define float @zeros(i1 %c) {
entry:
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %z = phi float [0.0, %entry], [-0.0, %other]
  ret float %z
}
; CHECK-LABEL: @zeros
; CHECK:       ret float %
