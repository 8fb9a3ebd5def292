; RUN: lowerdeck opt %s -p ssa-gvn --verify-each -t ll | filecheck %s

; The sum that stays may now be used where nothing was promised.
define i32 @commuted(i32 %x, i32 %y) {
  %a = add nsw i32 %x, %y
  %b = add i32 %y, %x
  %r = mul i32 %a, %b
  ret i32 %r
}
; CHECK-LABEL: @commuted
; CHECK:       %[[A:\w+]] = add i32
; CHECK-NEXT:  mul i32 %[[A]], %[[A]]

; The branch decides the comparison in its arm, but not at the join.
define i1 @implied(i32 %x, i32 %y, i1 %c) {
entry:
  %less = icmp slt i32 %x, %y
  br i1 %less, label %then, label %join
then:
  %equal = icmp eq i32 %y, %x
  br i1 %c, label %join, label %exit
exit:
  ret i1 %equal
join:
  %again = icmp eq i32 %x, %y
  ret i1 %again
}
; CHECK-LABEL: @implied
; CHECK-DAG:   ret i1 false
; CHECK-DAG:   icmp eq

declare i32 @unknown(i32)
define i32 @square(i32 %x) {
  %r = mul i32 %x, %x
  ret i32 %r
}
define void @calls(i32 %x) {
  %a = call i32 @square(i32 %x)
  %b = call i32 @square(i32 %x)
  call i32 @unknown(i32 %b)
  call i32 @unknown(i32 %b)
  ret void
}
; CHECK-LABEL: @calls
; CHECK:       @square
; CHECK-NEXT:  @unknown
; CHECK-NEXT:  @unknown
