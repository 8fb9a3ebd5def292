; RUN: lowerdeck opt %s -p ssa-reassociate --validate -t ll | filecheck %s

; Each term is added before the next is loaded.
; CHECK: load
; CHECK-NEXT: load
; CHECK-NEXT: add
; CHECK-NEXT: load
; CHECK-NEXT: add
; CHECK-NEXT: add i32 {{.*}}, 3
define i32 @three_terms(ptr %p, ptr %q, ptr %r) {
  %a = load i32, ptr %p
  %s1 = add i32 %a, 1
  %b = load i32, ptr %q
  %s2 = add i32 %s1, %b
  %s3 = add i32 %s2, 2
  %c = load i32, ptr %r
  %s4 = add i32 %s3, %c
  ret i32 %s4
}
