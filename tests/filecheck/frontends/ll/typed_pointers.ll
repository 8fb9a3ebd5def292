; RUN: xdsl-opt %s | filecheck %s
; What clang 14 writes: typed pointers, casts between them, and rich constant expressions.

target datalayout = "e-m:e-p270:32:32-i64:64-f80:128-n8:16:32:64-S128"
%struct.packed = type <{ i8, i32, %struct.packed* }>

; CHECK: internal @item(#ext.image<13, 0 = "\01\02\00\00\00", 5 = @item>) {{.*}} : !llvm.array<13 x i8>
@item = internal global %struct.packed <{ i8 1, i32 2, %struct.packed* @item }>, align 1
; CHECK: weak @field(#ext.image<8, 0 = @item + 1>)
@field = weak dso_local global i8* bitcast (i32* getelementptr inbounds (%struct.packed, %struct.packed* @item, i32 0, i32 1) to i8*), align 8, !dbg !0

; CHECK-NOT: @unused
declare x86_fp80 @unused(<4 x float>)
declare i32 @old_style(...)
declare void @llvm.memset.p0i8.i64(i8* nocapture writeonly, i8, i64, i1 immarg)

; CHECK-LABEL: llvm.func @walk
; CHECK-SAME: {llvm.signext}
; CHECK-SAME: no_inline
define dso_local i32 @walk(%struct.packed* noundef %0, i32 signext %1) #0 {
  ; CHECK: ext.memclear %0, 13
  %3 = bitcast %struct.packed* %0 to i8*
  call void @llvm.memset.p0i8.i64(i8* align 1 %3, i8 0, i64 13, i1 false)
  call void @llvm.dbg.value(metadata i32 %1, metadata !0, metadata !DIExpression()), !dbg !0
  br label %loop

  ; CHECK: ^[[LOOP:.*]](%i: i32):
  ; CHECK: %[[ITEM:.*]] = llvm.getelementptr inbounds %0[%i] {{.*}}, !llvm.array<13 x i8>
  ; CHECK-NEXT: %at = llvm.getelementptr inbounds %[[ITEM]][1] {{.*}}, i8
  ; CHECK-NEXT: %next = llvm.load %at {alignment = 1 : i64}
  ; CHECK: llvm.cond_br %more, ^[[LOOP]](%next : i32)
loop:
  %i = phi i32 [ %1, %2 ], [ %next, %loop ]
  %at = getelementptr inbounds %struct.packed, %struct.packed* %0, i32 %i, i32 1
  %next = load i32, i32* %at, align 1, !tbaa !0
  %more = icmp ne i32 %next, zext (i1 icmp eq (i8** @field, i8** null) to i32)
  br i1 %more, label %loop, label %"the end"

  ; A call of another type than its callee's goes through the address.
  ; CHECK: llvm.call %{{.*}}(%i) vararg(!llvm.func<i32 (i32, ...)>)
"the end":
  %result = call i32 (i32, ...) bitcast (i32 (...)* @old_style to i32 (i32, ...)*)(i32 %i) #1
  ret i32 %result
}

attributes #0 = { noinline nounwind "frame-pointer"="none" }
attributes #1 = { nounwind }
!0 = !{!"anything { at all"}
