; RUN: lowerdeck opt %s -p ssa-arguments --verify-each -t ll | filecheck %s

declare void @use(i32)
@pointer = global ptr @taken

define internal i32 @shrinks(i32 %unused, i32 %fixed, i32 signext %varies) {
  call void @use(i32 %fixed)
  call void @use(i32 %varies)
  ret i32 9
}
; CHECK-LABEL: define internal void @shrinks(i32 signext %arg0)
; CHECK:       @use(i32 5)

define internal void @taken(i32 %x) {
  ret void
}
; CHECK-LABEL: define internal void @taken(i32 %arg0)

define internal void @spins(i1 %c) {
entry:
  br label %loop
loop:
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; A call without effects goes, unless it may never return.
define i32 @caller(i32 %x, i1 %c) {
  call i32 @shrinks(i32 1, i32 5, i32 signext %x)
  %r = call i32 @shrinks(i32 2, i32 5, i32 signext 0)
  call void @taken(i32 1)
  call void @spins(i1 %c)
  ret i32 %r
}
; CHECK-LABEL: @caller
; CHECK:       call void @shrinks(i32 signext %arg0)
; CHECK-NEXT:  call void @shrinks(i32 signext 0)
; CHECK-NEXT:  call void @spins
; CHECK-NEXT:  ret i32 9
