; RUN: lowerdeck opt %s -p ssa-widen-arguments,ssa-simplify,ssa-ranges,ssa-dce --validate -t ll | filecheck %s

; CHECK-LABEL: @counter
; CHECK: phi i32
; CHECK-NOT: ext
; CHECK: ret
define void @counter(ptr %p) {
entry:
  br label %test
test:
  %i = phi i16 [0, %entry], [%next, %body]
  %wide = sext i16 %i to i32
  %more = icmp slt i32 %wide, 1000
  br i1 %more, label %body, label %done
body:
  store i32 %wide, ptr %p
  %next = add i16 %i, 1
  br label %test
done:
  ret void
}

; CHECK-LABEL: @never_extended
; CHECK: phi i8
define i8 @never_extended(i1 %flag, i8 %x) {
entry:
  br i1 %flag, label %other, label %join
other:
  br label %join
join:
  %v = phi i8 [%x, %entry], [1, %other]
  ret i8 %v
}
