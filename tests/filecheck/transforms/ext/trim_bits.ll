; RUN: lowerdeck opt %s -p ext-trim-bits | filecheck %s

; A `short` that is summed in an `int` is never extended, and the sum no longer promises anything.
; CHECK-LABEL: @sum
; CHECK: ^{{.*}}(%sum{{.*}}: i32):
; CHECK-NOT: llvm.sext
; CHECK: llvm.add %sum{{[_0-9]*}}, %step : i32
define i16 @sum(i32 %step, i1 %again) {
entry:
  br label %loop
loop:
  %sum = phi i16 [ 0, %entry ], [ %cut, %loop ]
  %wide = sext i16 %sum to i32
  %next = add nsw i32 %wide, %step
  %cut = trunc i32 %next to i16
  br i1 %again, label %loop, label %done
done:
  ret i16 %cut
}

; No bit above the sixteenth is ever set.
; CHECK-LABEL: @shifts
; CHECK-NOT: llvm.and
; CHECK: llvm.lshr
define i32 @shifts(i1 %again) {
entry:
  br label %loop
loop:
  %state = phi i32 [ 65535, %entry ], [ %next, %loop ]
  %low = and i32 %state, 65535
  %half = ashr i32 %low, 1
  %next = xor i32 %half, 40961
  br i1 %again, label %loop, label %done
done:
  ret i32 %next
}

; Each mask makes the other needless, and one must stay.
; CHECK-LABEL: @twice
; CHECK: llvm.and %x
; CHECK-NOT: llvm.and
define i32 @twice(i32 %x) {
  %first = and i32 %x, 255
  %moved = xor i32 %first, 1
  %second = and i32 %moved, 255
  ret i32 %second
}

; A shift brings the high bits down, and a division by the rest could trap.
; CHECK-LABEL: @seen
; CHECK-COUNT-2: llvm.and
define i8 @seen(i32 %x, i32 %y) {
  %low = and i32 %x, 255
  %half = lshr i32 %low, 1
  %divisor = and i32 %y, 255
  %quotient = udiv i32 7, %divisor
  %sum = add i32 %half, %quotient
  %r = trunc i32 %sum to i8
  ret i8 %r
}

; CHECK-LABEL: @second_byte
; CHECK: %[[AT:.*]] = llvm.getelementptr inbounds %p[1]
; CHECK-NEXT: llvm.load %[[AT]] {{.*}} -> i8
; CHECK: ext.volatile_load {{.*}} i32
define i32 @second_byte(ptr %p, ptr %device) {
  %word = load i32, ptr %p
  %moved = lshr i32 %word, 8
  %byte = and i32 %moved, 255
  %status = load volatile i32, ptr %device
  %low = and i32 %status, 255
  %r = add i32 %byte, %low
  ret i32 %r
}

; Each load extends its own byte, and the constant keeps its sign.
; CHECK-LABEL: @signed_bytes
; CHECK: llvm.mlir.constant(-3 : i32)
; CHECK: ^{{.*}}(%c{{.*}}: i32):
; CHECK-NOT: llvm.sext
; CHECK: llvm.store %c{{.*}} : i32
; CHECK: llvm.sext %next
define void @signed_bytes(ptr %p, ptr %q, i1 %again) {
entry:
  br label %loop
loop:
  %c = phi i8 [ -3, %entry ], [ %next, %loop ]
  %wide = sext i8 %c to i32
  store i32 %wide, ptr %q
  %next = load i8, ptr %p
  br i1 %again, label %loop, label %done
done:
  ret void
}
