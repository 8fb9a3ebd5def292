; RUN: lowerdeck opt %s -p 'lowerdeck-codegen{target=x86_64}' -t lir-asm | filecheck %s

; CHECK-LABEL: updates:
; CHECK: addq $16, (%rdi)
; CHECK: addl %{{.*}}, (%rsi)
define void @updates(ptr %top, ptr %sum, ptr %term) {
  %old = load ptr, ptr %top
  %new = getelementptr i8, ptr %old, i64 16
  store ptr %new, ptr %top
  %a = load i32, ptr %sum
  %b = load i32, ptr %term
  %c = add i32 %a, %b
  store i32 %c, ptr %sum
  ret void
}

; Bytes that were zero-extended compare as unsigned.
; CHECK-LABEL: bytes:
; CHECK: xorl %eax, %eax
; CHECK-NEXT: cmpb $-56, (%rdi)
; CHECK-NEXT: setb %al
define i32 @bytes(ptr %p) {
  %byte = load i8, ptr %p
  %wide = zext i8 %byte to i32
  %less = icmp slt i32 %wide, 200
  %r = zext i1 %less to i32
  ret i32 %r
}

; CHECK-LABEL: bit:
; CHECK: btq %rsi, %rdi
; CHECK-NEXT: cmovae
define i64 @bit(i64 %set, i64 %n, i64 %a, i64 %b) {
  %mask = shl i64 1, %n
  %kept = and i64 %set, %mask
  %clear = icmp eq i64 %kept, 0
  %r = select i1 %clear, i64 %a, i64 %b
  ret i64 %r
}

; CHECK-LABEL: halves:
; CHECK-NOT: imul
; CHECK: mulq
; CHECK-NOT: imul
; CHECK: ret
define i128 @halves(i64 %a, i64 %b) {
  %x = zext i64 %a to i128
  %y = zext i64 %b to i128
  %r = mul i128 %x, %y
  ret i128 %r
}

; CHECK-LABEL: floats:
; CHECK: cmpsd $1, %xmm0, %xmm1
; CHECK-NOT: {{j[a-z]+ }}
; CHECK: orps
define double @floats(double %a, double %b, double %c, double %d) {
  %greater = fcmp ogt double %a, %b
  %r = select i1 %greater, double %c, double %d
  ret double %r
}

; Only the counter that cannot wrap is known not to be negative.
; CHECK-LABEL: counters:
; CHECK-COUNT-1: movslq
; CHECK-NOT: movslq
define void @counters(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next_i, %loop ]
  %j = phi i32 [ 0, %entry ], [ %next_j, %loop ]
  %first = getelementptr i32, ptr %p, i32 %i
  %second = getelementptr i32, ptr %p, i32 %j
  store i32 1, ptr %first
  store i32 2, ptr %second
  %next_i = add nsw i32 %i, 3
  %next_j = add i32 %j, 5
  %again = icmp ne i32 %next_i, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
