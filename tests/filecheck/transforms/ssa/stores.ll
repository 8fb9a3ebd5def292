; RUN: lowerdeck opt %s -p ssa-stores --verify-each -t ll | filecheck %s

@never_read = internal global i32 0
declare void @stop()

define void @overwritten(ptr %p, i1 %c) {
entry:
  store i32 1, ptr %p
  store i32 9, ptr @never_read
  br i1 %c, label %then, label %else
then:
  store i32 2, ptr %p
  ret void
else:
  store i64 3, ptr %p
  ret void
}
; CHECK-LABEL: @overwritten
; CHECK-NEXT:  :
; CHECK-NEXT:  br i1

; A read through another pointer, a call, and a store that covers only a part each keep one.
define i32 @kept(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %x = load i32, ptr %q
  store i32 2, ptr %p
  call void @stop()
  store i32 3, ptr %p
  store i8 4, ptr %p
  ret i32 %x
}
; CHECK-LABEL: @kept
; CHECK:       store i32 1
; CHECK:       store i32 2
; CHECK:       store i32 3

define i32 @dying_slot(i64 %i) {
  %slot = alloca [4 x i32]
  store i32 1, ptr %slot
  %a = getelementptr i32, ptr %slot, i64 %i
  %x = load i32, ptr %a
  store i32 2, ptr %a
  ret i32 %x
}
; CHECK-LABEL: @dying_slot
; CHECK:       store i32 1
; CHECK-NOT:   store
; CHECK:       ret
