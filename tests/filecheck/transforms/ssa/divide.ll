; RUN: lowerdeck opt %s -p ssa-divide --verify-each -t ll | filecheck %s

define i32 @by_three(i32 %x) {
  %q = sdiv i32 %x, 3
  ret i32 %q
}
; CHECK-LABEL: @by_three
; CHECK:       mul i64 %{{\w+}}, 715827883
; CHECK-NEXT:  ashr i64 %{{\w+}}, 31

; A small dividend needs only a small multiplier, and no correction.
define i32 @a_byte(i8 %byte) {
  %x = zext i8 %byte to i32
  %q = sdiv i32 %x, 10
  ret i32 %q
}
; CHECK-LABEL: @a_byte
; CHECK:       mul i64 %{{\w+}}, 205
; CHECK-NEXT:  lshr i64 %{{\w+}}, 11
; CHECK-NEXT:  trunc
; CHECK-NEXT:  ret

define i1 @is_even(i32 %x) {
  %r = srem i32 %x, 2
  %c = icmp eq i32 %r, 0
  ret i1 %c
}
; CHECK-LABEL: @is_even
; CHECK:       and i32 %arg0, 1

define i32 @unknown(i32 %x, i32 %y) {
  %q = sdiv i32 %x, %y
  ret i32 %q
}
; CHECK-LABEL: @unknown
; CHECK:       sdiv
