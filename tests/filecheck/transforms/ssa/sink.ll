; RUN: lowerdeck opt %s -p ssa-sink --verify-each -t ll | filecheck %s

; The product moves to its branch. The load cannot pass the store.
define i32 @to_branch(i1 %c, i32 %x, ptr %p) {
entry:
  %y = mul i32 %x, %x
  %v = load i32, ptr %p
  store i32 0, ptr %p
  br i1 %c, label %then, label %else
then:
  %r = add i32 %y, %v
  ret i32 %r
else:
  ret i32 0
}
; CHECK-LABEL: @to_branch
; CHECK:       load
; CHECK:       br i1
; CHECK:       mul

define void @not_into_loop(i1 %c, i32 %x, ptr %p) {
entry:
  %y = mul i32 %x, %x
  br label %head
head:
  br i1 %c, label %body, label %exit
body:
  store i32 %y, ptr %p
  br label %head
exit:
  ret void
}
; CHECK-LABEL: @not_into_loop
; CHECK-NEXT:  :
; CHECK-NEXT:  mul
