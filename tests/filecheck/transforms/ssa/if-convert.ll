; RUN: lowerdeck opt %s -p ssa-if-convert --verify-each -t ll | filecheck %s

define i32 @cheap(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  %y = add nsw i32 %x, 5
  br label %join
join:
  %r = phi i32 [%x, %entry], [%y, %then]
  ret i32 %r
}
; CHECK-LABEL: @cheap
; CHECK:       %[[Y:\w+]] = add i32 %arg1, 5
; CHECK-NEXT:  select i1 %arg0, i32 %[[Y]], i32 %arg1

define i32 @may_fault(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %join
then:
  %y = load i32, ptr %p
  br label %join
join:
  %r = phi i32 [0, %entry], [%y, %then]
  ret i32 %r
}
; CHECK-LABEL: @may_fault
; CHECK-NEXT:  :
; CHECK-NEXT:  br i1
