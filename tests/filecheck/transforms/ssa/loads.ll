; RUN: lowerdeck opt %s -p ssa-loads --verify-each -t ll | filecheck %s

@hidden = internal global i32 0
@visible = global i32 0
@table = constant [2 x i32] [i32 5, i32 6]
declare void @unknown(ptr)

define i32 @neighbours(ptr %p, i64 %i) {
  %a = getelementptr i32, ptr %p, i64 %i
  %j = add i64 %i, 1
  %b = getelementptr i32, ptr %p, i64 %j
  store i32 1, ptr %a
  store i32 2, ptr %b
  %x = load i32, ptr %a
  ret i32 %x
}
; CHECK-LABEL: @neighbours
; CHECK:       ret i32 1

; No pointer from outside can reach a global whose address never escapes.
define i32 @out_of_reach(ptr %p) {
  store i32 1, ptr @hidden
  store i32 2, ptr @visible
  store i32 3, ptr %p
  %x = load i32, ptr @hidden
  %y = load i32, ptr @visible
  %r = add i32 %x, %y
  ret i32 %r
}
; CHECK-LABEL: @out_of_reach
; CHECK:       %[[Y:\w+]] = load i32, ptr @visible
; CHECK-NEXT:  add i32 1, %[[Y]]

; But unknown code can call back into the module.
define i32 @calls_back() {
  store i32 1, ptr @hidden
  call void @unknown(ptr null)
  %x = load i32, ptr @hidden
  ret i32 %x
}
; CHECK-LABEL: @calls_back
; CHECK:       load

; A byte inside a word, as in a union, and a pointer that went through an integer.
define i32 @overlaps() {
  %slot = alloca i32
  store i32 1, ptr %slot
  %byte = getelementptr i8, ptr %slot, i64 3
  store i8 1, ptr %byte
  %x = load i32, ptr %slot
  %number = ptrtoint ptr %slot to i64
  %back = inttoptr i64 %number to ptr
  store i32 2, ptr %back
  %y = load i32, ptr %slot
  %r = add i32 %x, %y
  ret i32 %r
}
; CHECK-LABEL: @overlaps
; CHECK:       load
; CHECK:       load

; The pointer that the paths stored is itself loaded through.
define i32 @joined(ptr %p, ptr %q, i1 %c) {
entry:
  %slot = alloca ptr
  store ptr %p, ptr %slot
  br i1 %c, label %then, label %join
then:
  store ptr %q, ptr %slot
  br label %join
join:
  %r = load ptr, ptr %slot
  %x = load i32, ptr %r
  ret i32 %x
}
; CHECK-LABEL: @joined
; CHECK:       %[[R:\w+]] = phi ptr
; CHECK-NEXT:  load i32, ptr %[[R]]

define i32 @written_in_loop(ptr %p, i1 %c) {
entry:
  store i32 0, ptr %p
  br label %loop
loop:
  %x = load i32, ptr %p
  %second = getelementptr i32, ptr @table, i64 1
  %six = load i32, ptr %second
  %y = add i32 %x, %six
  store i32 %y, ptr %p
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %x
}
; CHECK-LABEL: @written_in_loop
; CHECK:       %[[X:\w+]] = load i32, ptr %arg0
; CHECK:       add i32 %[[X]], 6

; The callee writes only through its first parameter.
define internal void @copy(ptr %to, ptr %from) {
  %x = load i32, ptr %from
  store i32 %x, ptr %to
  ret void
}
define i32 @summary() {
  %a = alloca i32
  %b = alloca i32
  store i32 1, ptr %a
  store i32 2, ptr %b
  call void @copy(ptr %a, ptr %b)
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %r = add i32 %x, %y
  ret i32 %r
}
; CHECK-LABEL: @summary
; CHECK:       %[[X:\w+]] = load
; CHECK-NEXT:  add i32 %[[X]], 2

; Each parameter gets both objects, but never the same one in one call. In the other function it does.
define internal i32 @apart(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %x = load i32, ptr %p
  ret i32 %x
}
define internal i32 @together(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %x = load i32, ptr %p
  ret i32 %x
}
define void @swaps() {
  %a = alloca i32
  %b = alloca i32
  call i32 @apart(ptr %a, ptr %b)
  call i32 @apart(ptr %b, ptr %a)
  call i32 @together(ptr %a, ptr %b)
  call i32 @together(ptr %b, ptr %b)
  ret void
}
; CHECK-LABEL: @apart
; CHECK:       ret i32 1
; CHECK-LABEL: @together
; CHECK:       load
