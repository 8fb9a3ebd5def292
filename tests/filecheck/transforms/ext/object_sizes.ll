; RUN: lowerdeck opt %s -p ext-object-sizes -t ll | filecheck %s

@table = global [10 x i32] zeroinitializer
@replaceable = weak global [10 x i32] zeroinitializer
@elsewhere = external global [10 x i32]
declare void @use(i64, i64, i64)

; CHECK-LABEL: @known
; CHECK: call void @use(i64 12, i64 0, i64 40)
define void @known() {
  %slot = alloca [16 x i8]
  %inside = getelementptr i8, ptr %slot, i64 4
  %outside = getelementptr i8, ptr %slot, i64 17
  %a = call i64 @llvm.objectsize.i64.p0(ptr %inside, i1 false, i1 true, i1 false)
  %b = call i64 @llvm.objectsize.i64.p0(ptr %outside, i1 false, i1 true, i1 false)
  %c = call i64 @llvm.objectsize.i64.p0(ptr @table, i1 false, i1 true, i1 false)
  call void @use(i64 %a, i64 %b, i64 %c)
  ret void
}

; CHECK-LABEL: @unknown
; CHECK: call void @use(i64 -1, i64 -1, i64 -1)
define void @unknown(i64 %i) {
  %somewhere = getelementptr i8, ptr @table, i64 %i
  %a = call i64 @llvm.objectsize.i64.p0(ptr %somewhere, i1 false, i1 true, i1 false)
  %b = call i64 @llvm.objectsize.i64.p0(ptr @replaceable, i1 false, i1 true, i1 false)
  %c = call i64 @llvm.objectsize.i64.p0(ptr @elsewhere, i1 false, i1 true, i1 false)
  call void @use(i64 %a, i64 %b, i64 %c)
  ret void
}
