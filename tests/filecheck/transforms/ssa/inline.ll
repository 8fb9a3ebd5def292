; RUN: lowerdeck opt %s -p ssa-inline --verify-each -t ll | filecheck %s

declare void @use(ptr)

define internal i32 @larger(i32 %a, i32 %b) {
entry:
  %c = icmp sgt i32 %a, %b
  br i1 %c, label %first, label %second
first:
  ret i32 %a
second:
  ret i32 %b
}
define i32 @folds() {
  %x = call i32 @larger(i32 1, i32 2)
  %y = call i32 @larger(i32 %x, i32 0)
  ret i32 %y
}
; CHECK-NOT:   @larger
; CHECK-LABEL: @folds
; CHECK-NEXT:  :
; CHECK-NEXT:  ret i32 2

; The slot goes to the entry, or the stack would grow on each turn.
define internal void @has_slot() {
  %slot = alloca i32
  call void @use(ptr %slot)
  ret void
}
define void @in_loop() {
entry:
  br label %loop
loop:
  call void @has_slot()
  br label %loop
}
; CHECK-LABEL: @in_loop
; CHECK-NEXT:  :
; CHECK-NEXT:  alloca
; CHECK-NEXT:  br

; The callee changes its own copy.
define internal void @by_value(ptr byval([8 x i8]) %copy) {
  call void @use(ptr %copy)
  ret void
}
define void @copies(ptr %p) {
  call void @by_value(ptr byval([8 x i8]) %p)
  ret void
}
; CHECK-LABEL: @copies
; CHECK:       %[[COPY:\w+]] = alloca
; CHECK:       memcpy{{.*}}%[[COPY]], {{.*}}%arg0
; CHECK:       @use(ptr %[[COPY]])

define weak void @replaceable() {
  ret void
}
define void @forbidden() noinline {
  ret void
}
define void @sized(i32 %n) {
  %slot = alloca i32, i32 %n
  call void @use(ptr %slot)
  ret void
}
define void @kept(i32 %n) {
  call void @replaceable()
  call void @forbidden()
  call void @sized(i32 %n)
  ret void
}
; CHECK-LABEL: @kept
; CHECK:       @replaceable
; CHECK-NEXT:  @forbidden
; CHECK-NEXT:  @sized
