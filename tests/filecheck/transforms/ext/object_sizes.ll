; RUN: lowerdeck opt %s -p ext-object-sizes -t ll | filecheck %s

; CHECK-LABEL: @constant_block
; CHECK: ret i64 20
define i64 @constant_block() {
  %block = call ptr @calloc(i64 3, i64 8)
  %inside = getelementptr i8, ptr %block, i64 4
  %size = call i64 @llvm.objectsize.i64.p0(ptr %inside, i1 false, i1 true, i1 false)
  ret i64 %size
}

; Only a dynamic question gets an answer that is not a constant.
; CHECK-LABEL: @variable_block
; CHECK: add i64 -1, %arg0
define i64 @variable_block(i64 %n) {
  %block = call ptr @malloc(i64 %n)
  %fixed = call i64 @llvm.objectsize.i64.p0(ptr %block, i1 false, i1 true, i1 false)
  %dynamic = call i64 @llvm.objectsize.i64.p0(ptr %block, i1 false, i1 true, i1 true)
  %sum = add i64 %fixed, %dynamic
  ret i64 %sum
}

; A check stays unless it cannot fail.
; CHECK-LABEL: @checks
; CHECK-NOT: i64 {{(16, i64 16|-1)}})
; CHECK: call ptr @__memcpy_chk(ptr %arg0, ptr %arg1, i64 17, i64 16)
; CHECK-NEXT: @__memcpy_chk(ptr %arg0, ptr %arg1, i64 %arg2, i64 16)
define void @checks(ptr %to, ptr %from, i64 %n) {
  call ptr @__memcpy_chk(ptr %to, ptr %from, i64 16, i64 16)
  call ptr @__memcpy_chk(ptr %to, ptr %from, i64 %n, i64 -1)
  call ptr @__memcpy_chk(ptr %to, ptr %from, i64 17, i64 16)
  call ptr @__memcpy_chk(ptr %to, ptr %from, i64 %n, i64 16)
  ret void
}

declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare ptr @__memcpy_chk(ptr, ptr, i64, i64)
