; RUN: lowerdeck opt %s -p 'ssa-choose-hot-loops{growth=0},ssa-unroll{factor=2}' -t ll | filecheck %s
; RUN: lowerdeck opt %s -p 'ssa-set-goal{goal=size},ssa-unroll{factor=2}' -t ll | filecheck %s --check-prefix=SIZE

target triple = "riscv64-unknown-linux-gnu"

; The file has room for the copies of two such loops, and this one seems to run least.
define void @once(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %at = getelementptr i64, ptr %p, i64 %i
  store i64 %i, ptr %at
  %next = add nsw i64 %i, 1
  %again = icmp slt i64 %next, 100
  br i1 %again, label %loop, label %done
done:
  ret void
}
; CHECK-LABEL: @once
; CHECK:       store
; CHECK-NOT:   store

define void @often(ptr %p, ptr %q) {
entry:
  br label %first
first:
  %i = phi i64 [0, %entry], [%next.i, %first]
  %at.p = getelementptr i64, ptr %p, i64 %i
  store i64 %i, ptr %at.p
  %next.i = add nsw i64 %i, 1
  %again.i = icmp slt i64 %next.i, 100
  br i1 %again.i, label %first, label %second
second:
  %j = phi i64 [0, %first], [%next.j, %second]
  %at.q = getelementptr i64, ptr %q, i64 %j
  store i64 %j, ptr %at.q
  %next.j = add nsw i64 %j, 1
  %again.j = icmp slt i64 %next.j, 100
  br i1 %again.j, label %second, label %done
done:
  ret void
}
; CHECK-LABEL:   @often
; CHECK-COUNT-4: store
; SIZE-LABEL:    @often
; SIZE-COUNT-2:  store
; SIZE-NOT:      store

define void @driver(ptr %p, ptr %q, i1 %again) {
entry:
  br label %loop
loop:
  call void @often(ptr %p, ptr %q)
  br i1 %again, label %loop, label %done
done:
  ret void
}
