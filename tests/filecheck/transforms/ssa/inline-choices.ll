; RUN: lowerdeck opt %s -p 'ssa-inline{threshold=4 growth=0}' --verify-each -t ll | filecheck %s

target triple = "x86_64-unknown-linux-gnu"

declare void @work(i32)
declare void @abort()

define void @by_mode(i32 %mode) {
entry:
  %is_slow = icmp ne i32 %mode, 0
  br i1 %is_slow, label %slow, label %done
slow:
  call void @work(i32 1)
  call void @work(i32 2)
  call void @work(i32 3)
  call void @work(i32 4)
  br label %done
done:
  ret void
}

; A body is measured by what its arguments leave of it.
define void @folds_away(i32 %mode) {
  call void @by_mode(i32 0)
  call void @by_mode(i32 %mode)
  ret void
}
; CHECK-LABEL: @folds_away
; CHECK-NEXT:  :
; CHECK-NEXT:  call void @by_mode(i32 %arg0)
; CHECK-NEXT:  ret void

define internal void @demanded(i32 %x) alwaysinline {
  call void @work(i32 %x)
  call void @work(i32 %x)
  call void @work(i32 %x)
  ret void
}
define internal void @apply(ptr %function) alwaysinline {
  call void %function(i32 7)
  ret void
}

; A demand holds in a function that is to be small, and through a pointer that becomes known.
define void @obeys() optsize {
  call void @demanded(i32 5)
  call void @apply(ptr @demanded)
  ret void
}
; CHECK-LABEL:   @obeys
; CHECK-COUNT-3: call void @work(i32 5)
; CHECK-COUNT-3: call void @work(i32 7)

define i32 @small(i32 %x) {
  %a = mul i32 %x, %x
  %b = xor i32 %a, %x
  %c = mul i32 %b, %a
  %d = xor i32 %c, %x
  %e = mul i32 %d, %c
  %f = xor i32 %e, %x
  ret i32 %f
}
define i32 @not_when_failing(i32 %x, i1 %fails) {
entry:
  %y = call i32 @small(i32 %x)
  br i1 %fails, label %fail, label %done
fail:
  %z = call i32 @small(i32 %y)
  call void @work(i32 %z)
  call void @abort()
  unreachable
done:
  ret i32 %y
}
; CHECK-LABEL: @not_when_failing
; CHECK-NOT:   call
; CHECK:       br i1
; CHECK:       call i32 @small

define i32 @not_for_size(i32 %x) minsize {
  %y = call i32 @small(i32 %x)
  ret i32 %y
}
; CHECK-LABEL: @not_for_size
; CHECK:       call i32 @small

define void @not_into_optnone() noinline optnone {
  call void @by_mode(i32 0)
  ret void
}
; CHECK-LABEL: @not_into_optnone
; CHECK:       call void @by_mode

define internal void @on_a_cycle(i32 %x) alwaysinline {
  call void @recurs(i32 %x)
  ret void
}
define void @recurs(i32 %x) optsize {
  call void @on_a_cycle(i32 %x)
  ret void
}
; CHECK-NOT:   @on_a_cycle
; CHECK-LABEL: define void @recurs
; CHECK-NEXT:  :
; CHECK-NEXT:  call void @recurs
