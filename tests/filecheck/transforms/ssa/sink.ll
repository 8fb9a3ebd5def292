; The checks are written by `lowerdeck update-checks`.
; RUN: lowerdeck opt %s -p ssa-sink --verify-each -t ll | filecheck %s

; The product moves to its branch. The load cannot pass the store.
; CHECK-LABEL: define i32 @to_branch(
; CHECK-SAME:  i1 %[[ARG0:.*]], i32 %[[ARG1:.*]], ptr %[[ARG2:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    %[[OP0:.*]] = load i32, ptr %[[ARG2]]
; CHECK-NEXT:    store i32 0, ptr %[[ARG2]]
; CHECK-NEXT:    br i1 %[[ARG0]], label %label1, label %label2
; CHECK-NEXT:  label1:
; CHECK-NEXT:    %[[OP1:.*]] = mul i32 %[[ARG1]], %[[ARG1]]
; CHECK-NEXT:    %[[OP2:.*]] = add i32 %[[OP1]], %[[OP0]]
; CHECK-NEXT:    ret i32 %[[OP2]]
; CHECK-NEXT:  label2:
; CHECK-NEXT:    ret i32 0
; CHECK-NEXT:  }
define i32 @to_branch(i1 %c, i32 %x, ptr %p) {
entry:
  %y = mul i32 %x, %x
  %v = load i32, ptr %p
  store i32 0, ptr %p
  br i1 %c, label %then, label %else
then:
  %r = add i32 %y, %v
  ret i32 %r
else:
  ret i32 0
}

; CHECK-LABEL: define void @not_into_loop(
; CHECK-SAME:  i1 %[[ARG0:.*]], i32 %[[ARG1:.*]], ptr %[[ARG2:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    %[[OP0:.*]] = mul i32 %[[ARG1]], %[[ARG1]]
; CHECK-NEXT:    br label %label1
; CHECK-NEXT:  label1:
; CHECK-NEXT:    br i1 %[[ARG0]], label %label2, label %label3
; CHECK-NEXT:  label2:
; CHECK-NEXT:    store i32 %[[OP0]], ptr %[[ARG2]]
; CHECK-NEXT:    br label %label1
; CHECK-NEXT:  label3:
; CHECK-NEXT:    ret void
; CHECK-NEXT:  }
define void @not_into_loop(i1 %c, i32 %x, ptr %p) {
entry:
  %y = mul i32 %x, %x
  br label %head
head:
  br i1 %c, label %body, label %exit
body:
  store i32 %y, ptr %p
  br label %head
exit:
  ret void
}

; CHECK-LABEL: define i32 @only_passed_on_exit(
; CHECK-SAME:  ptr %[[ARG0:.*]], i1 %[[ARG1:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    br i1 %[[ARG1]], label %label1, label %label3
; CHECK-NEXT:  label1:
; CHECK-NEXT:    %[[OP0:.*]] = load volatile i32, ptr %[[ARG0]]
; CHECK-NEXT:    %[[OP1:.*]] = icmp slt i32 %[[OP0]], 0
; CHECK-NEXT:    br i1 %[[OP1]], label %label1, label %label2
; CHECK-NEXT:  label2:
; CHECK-NEXT:    %[[OP2:.*]] = mul i32 %[[OP0]], %[[OP0]]
; CHECK-NEXT:    br label %label3
; CHECK-NEXT:  label3:
; CHECK-NEXT:    %[[OP3:.*]] = phi i32 [0, %label0], [%[[OP2]], %label2]
; CHECK-NEXT:    ret i32 %[[OP3]]
; CHECK-NEXT:  }
define i32 @only_passed_on_exit(ptr %p, i1 %flag) {
entry:
  br i1 %flag, label %loop, label %done
loop:
  %v = load volatile i32, ptr %p
  %square = mul i32 %v, %v
  %again = icmp slt i32 %v, 0
  br i1 %again, label %loop, label %done
done:
  %result = phi i32 [0, %entry], [%square, %loop]
  ret i32 %result
}

; CHECK-LABEL: define i32 @last_count(
; CHECK-SAME:  ptr %[[ARG0:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    br label %label1
; CHECK-NEXT:  label1:
; CHECK-NEXT:    %[[OP0:.*]] = phi i32 [0, %label0], [%[[OP1:.*]], %label1]
; CHECK-NEXT:    %[[OP1]] = add i32 %[[OP0]], 1
; CHECK-NEXT:    %[[OP2:.*]] = load volatile i32, ptr %[[ARG0]]
; CHECK-NEXT:    %[[OP3:.*]] = icmp slt i32 %[[OP1]], %[[OP2]]
; CHECK-NEXT:    br i1 %[[OP3]], label %label1, label %label2
; CHECK-NEXT:  label2:
; CHECK-NEXT:    br label %label3
; CHECK-NEXT:  label3:
; CHECK-NEXT:    %[[OP4:.*]] = add i32 %[[OP1]], -1
; CHECK-NEXT:    ret i32 %[[OP4]]
; CHECK-NEXT:  }
define i32 @last_count(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add nsw i32 %i, 1
  %v = load volatile i32, ptr %p
  %again = icmp slt i32 %next, %v
  br i1 %again, label %loop, label %done
done:
  ret i32 %i
}
