; RUN: lowerdeck opt %s -f 'll{strict_aliasing=true}' -p ssa-inline | lowerdeck opt -p ssa-simplify-cfg,ssa-loads,ssa-stores,ssa-licm,ssa-promote --validate -t ll | filecheck %s

declare void @unknown()
declare noalias ptr @malloc(i64)

; CHECK-LABEL: @other_type
; CHECK: ret i32 1
define i32 @other_type(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !10
  store float 0.0, ptr %q, !tbaa !11
  %v = load i32, ptr %p, !tbaa !10
  ret i32 %v
}

; CHECK-LABEL: @other_field
; CHECK: ret i32 1
define i32 @other_field(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !12
  store i32 2, ptr %q, !tbaa !13
  %v = load i32, ptr %p, !tbaa !12
  ret i32 %v
}

; CHECK-LABEL: @field_and_scalar
; CHECK: load
define i32 @field_and_scalar(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !13
  store i32 2, ptr %q, !tbaa !10
  %v = load i32, ptr %p, !tbaa !13
  ret i32 %v
}

; CHECK-LABEL: @read_without_type
; CHECK: load
define i32 @read_without_type(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !10
  store float 0.0, ptr %q, !tbaa !11
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @dead_store
; CHECK-NOT: store i32 1
; CHECK: store i32 2
define float @dead_store(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !10
  %v = load float, ptr %q, !tbaa !11
  store i32 2, ptr %p, !tbaa !10
  ret float %v
}

; CHECK-LABEL: @promoted
; CHECK: load i32
; CHECK: phi
; CHECK-NOT: store
; CHECK: br i1
; CHECK: store i32
define void @promoted(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %at = getelementptr float, ptr %q, i64 %i
  %real = load float, ptr %at, !tbaa !11
  %term = bitcast float %real to i32
  %old = load i32, ptr %p, !tbaa !10
  %new = add i32 %old, %term
  store i32 %new, ptr %p, !tbaa !10
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @restrict_and_the_unknown
; CHECK: ret i32 1
define i32 @restrict_and_the_unknown(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  %r = load ptr, ptr %q
  store i32 2, ptr %r
  call void @unknown()
  %v = load i32, ptr %p
  ret i32 %v
}

define internal i32 @restricted(ptr noalias %p, ptr %q) alwaysinline {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @inlined
; CHECK-NOT: load
; CHECK: ret i32 1
define i32 @inlined(ptr %p, ptr %q) {
  %v = call i32 @restricted(ptr %p, ptr %q)
  ret i32 %v
}

; CHECK-LABEL: @fresh
; CHECK: ret i32 1
define i32 @fresh(ptr %q) {
  %p = call noalias ptr @malloc(i64 4)
  %r = call noalias ptr @malloc(i64 4)
  store i32 1, ptr %p
  store i32 2, ptr %q
  store i32 3, ptr %r
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @after_a_table
; CHECK: ret i32 1
define i32 @after_a_table(ptr %p, i8 %byte) {
  %field = getelementptr i32, ptr %p, i64 256
  store i32 1, ptr %field
  %index = zext i8 %byte to i64
  %entry = getelementptr i32, ptr %p, i64 %index
  store i32 2, ptr %entry
  %v = load i32, ptr %field
  ret i32 %v
}

; A load that may never have run says nothing of what the bytes hold, unless they are a scalar's.
@bytes = global [4 x i8] zeroinitializer, align 4
@count = global i32 0

; CHECK-LABEL: @speculated
; CHECK: load i32, ptr @count
; CHECK: store float
; CHECK: load i32, ptr @bytes
define i32 @speculated(ptr %q, i32 %n, i1 %is_int) {
entry:
  br label %outer
outer:
  %i = phi i32 [0, %entry], [%next_i, %latch]
  %f = sitofp i32 %i to float
  %at = getelementptr float, ptr %q, i32 %i
  store float %f, ptr %at, !tbaa !11
  br label %inner
inner:
  %j = phi i32 [0, %outer], [%next_j, %step]
  br i1 %is_int, label %read, label %step
read:
  %a = load i32, ptr @bytes, !tbaa !10
  %b = load i32, ptr @count, !tbaa !10
  %sum = add i32 %a, %b
  br label %step
step:
  %by = phi i32 [1, %inner], [%sum, %read]
  %next_j = add i32 %j, %by
  %more = icmp slt i32 %next_j, %n
  br i1 %more, label %inner, label %latch
latch:
  %next_i = add i32 %i, %next_j
  %again = icmp slt i32 %next_i, 100
  br i1 %again, label %outer, label %done
done:
  ret i32 %next_i
}

!0 = !{!"Simple C/C++ TBAA"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"Point", !2, i64 0, !2, i64 4}
!10 = !{!2, !2, i64 0}
!11 = !{!3, !3, i64 0}
!12 = !{!4, !2, i64 0}
!13 = !{!4, !2, i64 4}
