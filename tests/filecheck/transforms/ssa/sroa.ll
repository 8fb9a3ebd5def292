; RUN: lowerdeck opt %s -p ssa-sroa,ssa-dce --verify-each -t ll | filecheck %s

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define i32 @copied_twice(i32 %x) {
  %a = alloca {i32, i32}
  %b = alloca {i32, i32}
  call void @llvm.memset.p0.i64(ptr %a, i8 1, i64 8, i1 false)
  store i32 %x, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 8, i1 false)
  %second = getelementptr i8, ptr %b, i64 4
  %y = load i32, ptr %second
  ret i32 %y
}
; CHECK-LABEL: @copied_twice
; CHECK-NEXT:  :
; CHECK-NEXT:  ret i32 16843009

define float @union(i32 %x) {
  %u = alloca i32
  store i32 %x, ptr %u
  %f = load float, ptr %u
  ret float %f
}
; CHECK-LABEL: @union
; CHECK-NEXT:  :
; CHECK-NEXT:  bitcast i32 %arg0 to float

; Bytes that no access names are still copied through, at the copy's alignment.
define void @passes_through(ptr %to, ptr %from) {
  %t = alloca [8 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %from, i64 8, i1 false)
  store i32 7, ptr %t
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %t, i64 8, i1 false)
  ret void
}
; CHECK-LABEL: @passes_through
; CHECK:       %[[REST:\w+]] = load i32, {{.*}} align 1
; CHECK:       store i32 7, ptr %arg0, align 1
; CHECK:       store i32 %[[REST]], {{.*}} align 1

define i32 @indexed(i64 %i) {
  %a = alloca [2 x i32]
  store i32 1, ptr %a
  %p = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  ret i32 %x
}
; CHECK-LABEL: @indexed
; CHECK:       alloca

define i32 @upper_half(i64 %pair) {
  %s = alloca {i32, i32}
  store i64 %pair, ptr %s
  %p = getelementptr i8, ptr %s, i64 4
  %x = load i32, ptr %p
  ret i32 %x
}
; CHECK-LABEL: @upper_half
; CHECK-NEXT:  :
; CHECK-NEXT:  lshr i64 %arg0, 32
; CHECK-NEXT:  trunc

define i32 @packed_and_unpacked(i32 %a, i32 %b) {
  %s = alloca {i32, i32}
  %p = getelementptr i8, ptr %s, i64 4
  store i32 %a, ptr %s
  store i32 %b, ptr %p
  %pair = load i64, ptr %s
  %upper = lshr i64 %pair, 32
  %x = trunc i64 %upper to i32
  ret i32 %x
}
; CHECK-LABEL: @packed_and_unpacked
; CHECK-NOT:   lshr
; CHECK:       ret i32
