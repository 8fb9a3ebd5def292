; The checks are written by `lowerdeck update-checks`.
; RUN: lowerdeck opt %s -p ssa-merge-tests --verify-each -t ll | filecheck %s

declare void @hit()

; One unsigned comparison tells both ends.
; CHECK-LABEL: define void @range(
; CHECK-SAME:  i32 %[[ARG0:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    %[[OP0:.*]] = add i32 %[[ARG0]], 2
; CHECK-NEXT:    %[[OP1:.*]] = icmp ule i32 %[[OP0]], 11
; CHECK-NEXT:    %[[OP2:.*]] = xor i1 %[[OP1]], true
; CHECK-NEXT:    br i1 %[[OP2]], label %label2, label %label1
; CHECK-NEXT:  label1:
; CHECK-NEXT:    call void @hit()
; CHECK-NEXT:    br label %label2
; CHECK-NEXT:  label2:
; CHECK-NEXT:    ret void
; CHECK-NEXT:  }
define void @range(i32 %x) {
  %low = icmp sge i32 %x, -2
  br i1 %low, label %upper, label %done
upper:
  %high = icmp slt i32 %x, 10
  br i1 %high, label %inside, label %done
inside:
  call void @hit()
  br label %done
done:
  ret void
}

; The last test of a chain may be passed on as a value.
; CHECK-LABEL: define i1 @chain(
; CHECK-SAME:  i8 %[[ARG0:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    switch i8 %[[ARG0]], label %label1 [
; CHECK-NEXT:      i8 32, label %edge0
; CHECK-NEXT:      i8 9, label %edge1
; CHECK-NEXT:      i8 14, label %edge2
; CHECK-NEXT:    ]
; CHECK-NEXT:  label1:
; CHECK-NEXT:    %[[OP0:.*]] = phi i1 [false, %label0], [true, %edge0], [true, %edge1], [true, %edge2]
; CHECK-NEXT:    ret i1 %[[OP0]]
; CHECK-NEXT:  edge0:
; CHECK-NEXT:    br label %label1
; CHECK-NEXT:  edge1:
; CHECK-NEXT:    br label %label1
; CHECK-NEXT:  edge2:
; CHECK-NEXT:    br label %label1
; CHECK-NEXT:  }
define i1 @chain(i8 %x) {
first:
  %a = icmp eq i8 %x, 32
  br i1 %a, label %done, label %second
second:
  %b = icmp eq i8 %x, 9
  br i1 %b, label %done, label %third
third:
  %c = icmp eq i8 %x, 14
  br label %done
done:
  %any = phi i1 [true, %first], [true, %second], [%c, %third]
  ret i1 %any
}

; The second test is of another value, which may be poison unless the first holds.
; CHECK-LABEL: define void @other_value(
; CHECK-SAME:  i32 %[[ARG0:.*]], i32 %[[ARG1:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    %[[OP0:.*]] = icmp sge i32 %[[ARG0]], 0
; CHECK-NEXT:    br i1 %[[OP0]], label %label1, label %label3
; CHECK-NEXT:  label1:
; CHECK-NEXT:    %[[OP1:.*]] = icmp slt i32 %[[ARG1]], 10
; CHECK-NEXT:    br i1 %[[OP1]], label %label2, label %label3
; CHECK-NEXT:  label2:
; CHECK-NEXT:    call void @hit()
; CHECK-NEXT:    br label %label3
; CHECK-NEXT:  label3:
; CHECK-NEXT:    ret void
; CHECK-NEXT:  }
define void @other_value(i32 %x, i32 %y) {
  %low = icmp sge i32 %x, 0
  br i1 %low, label %upper, label %done
upper:
  %high = icmp slt i32 %y, 10
  br i1 %high, label %inside, label %done
inside:
  call void @hit()
  br label %done
done:
  ret void
}
