; RUN: lowerdeck opt %s -p ssa-pre,ssa-dce --verify-each -t ll | filecheck %s

declare void @unknown()

; CHECK-LABEL: @diamond
; CHECK: load i32
; CHECK: phi i32
; CHECK-NOT: load
; CHECK: ret
define i32 @diamond(ptr %p, i1 %flag, i32 %x) {
entry:
  br i1 %flag, label %write, label %join
write:
  store i32 %x, ptr %p
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; The call may never return, and then nothing would be loaded.
; CHECK-LABEL: @not_sure_to_load
; CHECK: call
; CHECK-NEXT: load
define i32 @not_sure_to_load(ptr noalias %p, i1 %flag, i32 %x) {
entry:
  br i1 %flag, label %write, label %join
write:
  store i32 %x, ptr %p
  br label %join
join:
  call void @unknown()
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @overwritten
; CHECK-NOT: phi
; CHECK: ret
define i32 @overwritten(ptr %p, ptr %q, i1 %flag, i32 %x) {
entry:
  br i1 %flag, label %write, label %join
write:
  store i32 %x, ptr %p
  store i32 0, ptr %q
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @product
; CHECK-COUNT-2: mul
; CHECK: phi i32
; CHECK-NEXT: ret
define i32 @product(ptr %p, i1 %flag, i32 %x, i32 %y) {
entry:
  br i1 %flag, label %write, label %join
write:
  %early = mul i32 %x, %y
  store i32 %early, ptr %p
  br label %join
join:
  %late = mul i32 %x, %y
  ret i32 %late
}

; a[i + 1] = a[i] * 3
; CHECK-LABEL: @recurrence
; CHECK: load
; CHECK: phi
; CHECK-NOT: load
; CHECK: ret
define void @recurrence(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %from = getelementptr i32, ptr %a, i64 %i
  %old = load i32, ptr %from
  %new = mul i32 %old, 3
  %next = add i64 %i, 1
  %to = getelementptr i32, ptr %a, i64 %next
  store i32 %new, ptr %to
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
