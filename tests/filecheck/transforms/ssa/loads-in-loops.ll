; RUN: lowerdeck opt %s -p 'ssa-loads{only-inner-loops=true}' --verify-each -t ll | filecheck %s

; Outside the loop only arithmetic is shared.
define i32 @inner(ptr %p, i32 %n) {
entry:
  %a = load i32, ptr %p
  %b = load i32, ptr %p
  %c = add i32 %a, %b
  %d = add i32 %a, %b
  %e = mul i32 %c, %d
  br label %loop
loop:
  %x = load i32, ptr %p
  %y = load i32, ptr %p
  %z = add i32 %x, %y
  store i32 %z, ptr %p
  %more = icmp slt i32 %z, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %e
}
; CHECK-LABEL: @inner
; CHECK:       load
; CHECK-NEXT:  load
; CHECK-NEXT:  %[[C:\w+]] = add
; CHECK-NEXT:  mul i32 %[[C]], %[[C]]
; CHECK:       %[[X:\w+]] = load
; CHECK-NEXT:  add i32 %[[X]], %[[X]]

; A store between two loops is not followed, so nothing that the first knew may reach the second.
define void @between(ptr %p, i1 %again) {
entry:
  br label %first
first:
  %x = load i32, ptr %p
  br i1 %again, label %first, label %middle
middle:
  store i32 7, ptr %p
  br label %second
second:
  %y = load i32, ptr %p
  %same = icmp eq i32 %x, %y
  br i1 %same, label %second, label %done
done:
  ret void
}
; CHECK-LABEL: @between
; CHECK:       %[[X:\w+]] = load
; CHECK:       store i32 7
; CHECK:       %[[Y:\w+]] = load
; CHECK-NEXT:  icmp eq i32 %[[X]], %[[Y]]
