; The checks are written by `lowerdeck update-checks`.
; RUN: lowerdeck opt %s -p ssa-index-switches,ssa-dce --verify-each -t ll | filecheck %s

@fixed = internal constant [3 x ptr] [ptr blockaddress(@by_index, %b), ptr blockaddress(@by_index, %a), ptr blockaddress(@by_index, %b)]
@changing = global [2 x ptr] [ptr blockaddress(@by_label, %b), ptr blockaddress(@by_label, %a)]

; CHECK:       @fixed = internal constant <{[24 x i8]}> <{[24 x i8] c"\01\00\00\00\00\00\00\00\02\00\00\00\00\00\00\00\01\00\00\00\00\00\00\00"}>, align 8
; CHECK-NEXT:  @changing = global <{[16 x i8]}> <{[16 x i8] c"\03\00\00\00\00\00\00\00\04\00\00\00\00\00\00\00"}>, align 8
; CHECK-LABEL: define i32 @by_index(
; CHECK-SAME:  i64 %[[ARG0:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    switch i64 %[[ARG0]], label %label1 [
; CHECK-NEXT:      i64 0, label %label3
; CHECK-NEXT:      i64 1, label %label2
; CHECK-NEXT:      i64 2, label %label3
; CHECK-NEXT:    ]
; CHECK-NEXT:  label1:
; CHECK-NEXT:    unreachable
; CHECK-NEXT:  label2:
; CHECK-NEXT:    ret i32 1
; CHECK-NEXT:  label3:
; CHECK-NEXT:    ret i32 2
; CHECK-NEXT:  }
define i32 @by_index(i64 %op) {
  %at = getelementptr ptr, ptr @fixed, i64 %op
  %label = load ptr, ptr %at
  indirectbr ptr %label, [label %a, label %b]
a:
  ret i32 1
b:
  ret i32 2
}

; This table may have been written.
; CHECK-LABEL: define i32 @by_label(
; CHECK-SAME:  i64 %[[ARG0:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    %[[OP0:.*]] = getelementptr ptr, ptr @changing, i64 %[[ARG0]]
; CHECK-NEXT:    %[[OP1:.*]] = load ptr, ptr %[[OP0]]
; CHECK-NEXT:    %[[OP2:.*]] = ptrtoint ptr %[[OP1]] to i64
; CHECK-NEXT:    switch i64 %[[OP2]], label %label1 [
; CHECK-NEXT:      i64 4, label %label2
; CHECK-NEXT:      i64 3, label %label3
; CHECK-NEXT:    ]
; CHECK-NEXT:  label1:
; CHECK-NEXT:    unreachable
; CHECK-NEXT:  label2:
; CHECK-NEXT:    ret i32 1
; CHECK-NEXT:  label3:
; CHECK-NEXT:    ret i32 2
; CHECK-NEXT:  }
define i32 @by_label(i64 %op) {
  %at = getelementptr ptr, ptr @changing, i64 %op
  %label = load ptr, ptr %at
  indirectbr ptr %label, [label %a, label %b]
a:
  ret i32 1
b:
  ret i32 2
}
