; The checks are written by `lowerdeck update-checks`.
; RUN: lowerdeck opt %s -p ext-tail-calls --verify-each -t ll | filecheck %s

declare i32 @other(ptr)

; Only the call that comes before the slot's escape gets a return.
; CHECK-LABEL: define i32 @before_escape(
; CHECK-SAME:  i1 %[[ARG0:.*]]) {
; CHECK-NEXT:  label0:
; CHECK-NEXT:    %[[OP0:.*]] = alloca i32, align 4
; CHECK-NEXT:    br i1 %[[ARG0]], label %label1, label %label2
; CHECK-NEXT:  label1:
; CHECK-NEXT:    %[[OP1:.*]] = call i32 @other(ptr null)
; CHECK-NEXT:    ret i32 %[[OP1]]
; CHECK-NEXT:  label2:
; CHECK-NEXT:    %[[OP2:.*]] = call i32 @other(ptr %[[OP0]])
; CHECK-NEXT:    br label %label3
; CHECK-NEXT:  label3:
; CHECK-NEXT:    %[[OP3:.*]] = phi i32 [%[[OP2]], %label2]
; CHECK-NEXT:    ret i32 %[[OP3]]
; CHECK-NEXT:  }
define i32 @before_escape(i1 %c) {
  %slot = alloca i32
  br i1 %c, label %clear, label %escaped
clear:
  %a = call i32 @other(ptr null)
  br label %done
escaped:
  %b = call i32 @other(ptr %slot)
  br label %done
done:
  %result = phi i32 [%a, %clear], [%b, %escaped]
  ret i32 %result
}
