; The checks are written by `lowerdeck update-checks`.
; RUN: lowerdeck opt %s -p ssa-simplify-cfg,ssa-lower-switches --verify-each -t ll | filecheck %s

declare void @hit()

; The first result is linear. The second fits in bytes.
; CHECK:       @switch.0 = internal constant <{[3 x i8]}> <{[3 x i8] c"\F9d\03"}>, align 16
; CHECK-LABEL: define i32 @results(
; CHECK-SAME:  i32 %[[ARG0:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    %[[OP0:.*]] = add i32 %[[ARG0]], -1
; CHECK-NEXT:    %[[OP1:.*]] = icmp ule i32 %[[OP0]], 2
; CHECK-NEXT:    br i1 %[[OP1]], label %label1, label %label2
; CHECK-NEXT:  label1:
; CHECK-NEXT:    %[[OP2:.*]] = mul i32 %[[OP0]], 10
; CHECK-NEXT:    %[[OP3:.*]] = add i32 %[[OP2]], 10
; CHECK-NEXT:    %[[OP4:.*]] = zext i32 %[[OP0]] to i64
; CHECK-NEXT:    %[[OP5:.*]] = getelementptr i8, ptr @switch.0, i64 %[[OP4]]
; CHECK-NEXT:    %[[OP6:.*]] = load i8, ptr %[[OP5]]
; CHECK-NEXT:    %[[OP7:.*]] = sext i8 %[[OP6]] to i32
; CHECK-NEXT:    br label %label2
; CHECK-NEXT:  label2:
; CHECK-NEXT:    %[[OP8:.*]] = phi i32 [%[[ARG0]], %label0], [%[[OP3]], %label1]
; CHECK-NEXT:    %[[OP9:.*]] = phi i32 [0, %label0], [%[[OP7]], %label1]
; CHECK-NEXT:    %[[OP10:.*]] = add i32 %[[OP8]], %[[OP9]]
; CHECK-NEXT:    ret i32 %[[OP10]]
; CHECK-NEXT:  }
define i32 @results(i32 %x) {
entry:
  switch i32 %x, label %done [i32 1, label %one  i32 2, label %two  i32 3, label %three]
one:
  br label %done
two:
  br label %done
three:
  br label %done
done:
  %a = phi i32 [%x, %entry], [10, %one], [20, %two], [30, %three]
  %b = phi i32 [0, %entry], [-7, %one], [100, %two], [3, %three]
  %sum = add i32 %a, %b
  ret i32 %sum
}

; CHECK-LABEL: define void @one_mask(
; CHECK-SAME:  i32 %[[ARG0:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    %[[OP0:.*]] = icmp ule i32 %[[ARG0]], 32
; CHECK-NEXT:    br i1 %[[OP0]], label %label1, label %label3
; CHECK-NEXT:  label1:
; CHECK-NEXT:    %[[OP1:.*]] = zext i32 %[[ARG0]] to i64
; CHECK-NEXT:    %[[OP2:.*]] = lshr i64 4294976000, %[[OP1]]
; CHECK-NEXT:    %[[OP3:.*]] = and i64 %[[OP2]], 1
; CHECK-NEXT:    %[[OP4:.*]] = icmp ne i64 %[[OP3]], 0
; CHECK-NEXT:    br i1 %[[OP4]], label %label2, label %label3
; CHECK-NEXT:  label2:
; CHECK-NEXT:    call void @hit()
; CHECK-NEXT:    br label %label3
; CHECK-NEXT:  label3:
; CHECK-NEXT:    ret void
; CHECK-NEXT:  }
define void @one_mask(i32 %x) {
  switch i32 %x, label %done [i32 9, label %call  i32 13, label %call  i32 32, label %call]
call:
  call void @hit()
  br label %done
done:
  ret void
}

; A table has nothing to put in the hole.
; CHECK-LABEL: define i32 @hole(
; CHECK-SAME:  i32 %[[ARG0:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    switch i32 %[[ARG0]], label %label1 [
; CHECK-NEXT:      i32 1, label %edge0
; CHECK-NEXT:      i32 2, label %edge1
; CHECK-NEXT:      i32 4, label %edge2
; CHECK-NEXT:    ]
; CHECK-NEXT:  label1:
; CHECK-NEXT:    %[[OP0:.*]] = phi i32 [%[[ARG0]], %label0], [5, %edge0], [9, %edge1], [2, %edge2]
; CHECK-NEXT:    ret i32 %[[OP0]]
; CHECK-NEXT:  edge0:
; CHECK-NEXT:    br label %label1
; CHECK-NEXT:  edge1:
; CHECK-NEXT:    br label %label1
; CHECK-NEXT:  edge2:
; CHECK-NEXT:    br label %label1
; CHECK-NEXT:  }
define i32 @hole(i32 %x) {
entry:
  switch i32 %x, label %done [i32 1, label %one  i32 2, label %two  i32 4, label %four]
one:
  br label %done
two:
  br label %done
four:
  br label %done
done:
  %a = phi i32 [%x, %entry], [5, %one], [9, %two], [2, %four]
  ret i32 %a
}
