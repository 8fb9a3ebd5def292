; RUN: lowerdeck opt %s -p ssa-thread-jumps --verify-each -t ll | filecheck %s

; The first edge decides the second branch, and the sum is still right on both ways.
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
; CHECK-LABEL: @flag
; CHECK-DAG:   add i32 0, %arg1
; CHECK-DAG:   add i32 %arg1, %arg1
; CHECK-DAG:   icmp ne i32 %arg1, 0

; Threading the way in would give the loop a second entry.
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
; CHECK-LABEL: @header
; CHECK:       phi i32 [1, %
