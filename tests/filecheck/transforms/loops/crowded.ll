; RUN: lowerdeck opt %s -p ssa-licm -t ll | filecheck %s

declare i1 @use(...)

; CHECK-LABEL: @with_room
; CHECK: add
; CHECK: call
define void @with_room(ptr %p, i32 %a0, i32 %a1) {
entry:
  br label %loop
loop:
  %flag = call i1 (...) @use(i32 %a0, i32 %a1)
  br i1 %flag, label %rare, label %loop
rare:
  %sum = add i32 %a0, %a1
  %v = load i32, ptr %p
  %total = xor i32 %v, %sum
  store i32 %total, ptr %p
  br label %loop
}

; CHECK-LABEL: @crowded
; CHECK: call
; CHECK: add
define void @crowded(ptr %p, i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 %a4, i32 %a5, i32 %a6, i32 %a7, i32 %a8, i32 %a9, i32 %a10, i32 %a11, i32 %a12, i32 %a13, i32 %a14) {
entry:
  br label %loop
loop:
  %flag = call i1 (...) @use(i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 %a4, i32 %a5, i32 %a6, i32 %a7, i32 %a8, i32 %a9, i32 %a10, i32 %a11, i32 %a12, i32 %a13, i32 %a14)
  br i1 %flag, label %rare, label %loop
rare:
  %sum = add i32 %a0, %a1
  %v = load i32, ptr %p
  %total = xor i32 %v, %sum
  store i32 %total, ptr %p
  br label %loop
}
