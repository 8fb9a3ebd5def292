; RUN: xdsl-opt %s -p ssa-tail-recursion,ssa-loads | filecheck %s

; CHECK-LABEL: @restricted(%{{.*}}: !llvm.ptr {llvm.noalias},
; CHECK-NOT:   llvm.load
define i32 @restricted(ptr noalias %a, ptr %b) {
  store i32 1, ptr %a
  store i32 2, ptr %b
  %x = load i32, ptr %a
  ret i32 %x
}

; A pointer from memory may be a copy of the parameter.
; CHECK-LABEL: @escapes(
; CHECK:       llvm.load {{.*}} -> i32
define i32 @escapes(ptr noalias %a, ptr %slot, ptr %other) {
  store ptr %a, ptr %slot
  %b = load ptr, ptr %other
  store i32 1, ptr %a
  store i32 2, ptr %b
  %x = load i32, ptr %a
  ret i32 %x
}

; The promise holds for each call, but not for a loop that stands for them all.
; CHECK-LABEL: @recurs(
; CHECK-NOT:   noalias
define void @recurs(ptr noalias %a, ptr %b) {
  %x = load i32, ptr %b
  store i32 %x, ptr %a
  %done = icmp eq i32 %x, 0
  br i1 %done, label %end, label %more
more:
  %next = getelementptr i32, ptr %a, i64 1
  call void @recurs(ptr %next, ptr %a)
  ret void
end:
  ret void
}
