; The checks are written by `lowerdeck update-checks`.
; RUN: lowerdeck opt %s -p ssa-thread-states --verify-each -t ll | filecheck %s

declare i1 @first()
declare i32 @second()

; No switch is left.
; CHECK-LABEL: define void @known() {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    br label %label1
; CHECK-NEXT:  label1:
; CHECK-NEXT:    %[[OP0:.*]] = call i1 @first()
; CHECK-NEXT:    br i1 %[[OP0]], label %label2, label %label3
; CHECK-NEXT:  label2:
; CHECK-NEXT:    %[[OP1:.*]] = call i32 @second()
; CHECK-NEXT:    br label %label1
; CHECK-NEXT:  label3:
; CHECK-NEXT:    ret void
; CHECK-NEXT:  }
define void @known() {
entry:
  br label %loop
loop:
  %state = phi i32 [0, %entry], [%chosen, %zero], [0, %one]
  switch i32 %state, label %done [i32 0, label %zero  i32 1, label %one]
zero:
  %more = call i1 @first()
  %chosen = select i1 %more, i32 1, i32 7
  br label %loop
one:
  call i32 @second()
  br label %loop
done:
  ret void
}

; CHECK-LABEL: define void @unknown() {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    br label %label1
; CHECK-NEXT:  label1:
; CHECK-NEXT:    %[[OP0:.*]] = phi i32 [0, %label0], [%[[OP1:.*]], %label2]
; CHECK-NEXT:    switch i32 %[[OP0]], label %label3 [
; CHECK-NEXT:      i32 0, label %label2
; CHECK-NEXT:    ]
; CHECK-NEXT:  label2:
; CHECK-NEXT:    %[[OP1]] = call i32 @second()
; CHECK-NEXT:    br label %label1
; CHECK-NEXT:  label3:
; CHECK-NEXT:    ret void
; CHECK-NEXT:  }
define void @unknown() {
entry:
  br label %loop
loop:
  %state = phi i32 [0, %entry], [%next, %zero]
  switch i32 %state, label %done [i32 0, label %zero]
zero:
  %next = call i32 @second()
  br label %loop
done:
  ret void
}
