; RUN: lowerdeck opt %s -p ext-fold-strings,ext-expand --verify-each -t ll | filecheck %s

target triple = "x86_64-unknown-linux-gnu"

@word = constant [4 x i8] c"abc\00"
@changing = global [4 x i8] c"abc\00"
@endless = constant [3 x i8] c"abc"
declare i64 @strlen(ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memcpy.inline.p0.p0.i64(ptr, ptr, i64, i1)
declare void @use(i64, i64, i64, i64)

define void @lengths() {
  %a = call i64 @strlen(ptr @word)
  %b = call i64 @strlen(ptr @changing)
  %c = call i64 @strlen(ptr @endless)
  %d = call i64 @strlen(ptr @word) nobuiltin
  call void @use(i64 %a, i64 %b, i64 %c, i64 %d)
  ret void
}
; CHECK-LABEL: @lengths
; CHECK:       call void @use(i64 3, i64 %{{\w+}}, i64 %{{\w+}}, i64 %

define i1 @equal(ptr %a, ptr %b) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 6)
  %same = icmp eq i32 %order, 0
  ret i1 %same
}
; CHECK-LABEL:   @equal
; CHECK-COUNT-4: load i32

define i1 @ordered(ptr %a, ptr %b) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 6)
  %less = icmp slt i32 %order, 0
  ret i1 %less
}
; CHECK-LABEL: @ordered
; CHECK:       call i32 @memcmp

; The two may overlap, so all is loaded first.
define void @moves(ptr %a, ptr %b) {
  call void @llvm.memmove.p0.p0.i64(ptr %a, ptr %b, i64 12, i1 false)
  ret void
}
; CHECK-LABEL:   @moves
; CHECK-COUNT-2: load i64
; CHECK-COUNT-2: store i64

define void @long_copies(ptr %a, ptr %b) optsize {
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %b, i64 100, i1 false)
  call void @llvm.memcpy.inline.p0.p0.i64(ptr %a, ptr %b, i64 100, i1 false)
  ret void
}
; CHECK-LABEL: @long_copies
; CHECK:       call ptr @memcpy(
; CHECK-NOT:   @memcpy(
; CHECK:       ret void
