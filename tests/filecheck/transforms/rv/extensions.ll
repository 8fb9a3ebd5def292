; RUN: lowerdeck build -S -march=rv64gc_zba_zbb_zbs_zicond %s | filecheck %s
; RUN: lowerdeck build -S -march=rv64gc_zbs %s | filecheck %s --check-prefix ZBS

; CHECK: .attribute arch, "rv64imafdc_zba_zbb_zbs"
; ZBS:   .attribute arch, "rv64imafdc_zbs"
; ZBS-NOT: {{sh2add|cpop|minu|rori|czero|zext}}
; ZBS:   bset
; ZBS-NOT: czero

define i32 @element(ptr %p, i32 %i) {
  %wide = zext i32 %i to i64
  %at = getelementptr i32, ptr %p, i64 %wide
  %value = load i32, ptr %at
  ret i32 %value
}
; CHECK-LABEL: element:
; CHECK:       sh2add.uw [[AT:\w+]], {{\w+}}, a0
; CHECK-NEXT:  lw a0, 0([[AT]])

define signext i32 @intrinsics(i32 signext %a, i32 signext %b) {
  %ones = call i32 @llvm.ctpop.i32(i32 %a)
  %least = call i32 @llvm.umin.i32(i32 %ones, i32 %b)
  %turned = call i32 @llvm.fshl.i32(i32 %least, i32 %least, i32 5)
  %again = call i32 @llvm.fshr.i32(i32 %turned, i32 %turned, i32 %b)
  ret i32 %again
}
; CHECK-LABEL: intrinsics:
; CHECK:       cpopw
; CHECK-NEXT:  minu
; CHECK-NEXT:  roriw {{.*}}, 27
; CHECK-NEXT:  rorw a0
; CHECK-NEXT:  ret

; `bset` has no word form. Only a result that is returned needs its extension.
define signext i32 @returned(i32 signext %a, i32 signext %n) {
  %bit = shl i32 1, %n
  %set = or i32 %a, %bit
  ret i32 %set
}
; CHECK-LABEL: returned:
; CHECK:       bset
; CHECK-NEXT:  sext.w a0

define void @stored(i32 signext %a, i32 signext %n, ptr %p) {
  %bit = shl i32 1, %n
  %set = or i32 %a, %bit
  store i32 %set, ptr %p
  ret void
}
; CHECK-LABEL: stored:
; CHECK:       bset
; CHECK-NEXT:  sw

define i64 @choice(i64 %a, i64 %b, i64 %c) {
  %is_set = icmp ne i64 %c, 0
  %changed = xor i64 %a, %b
  %chosen = select i1 %is_set, i64 %changed, i64 %a
  ret i64 %chosen
}
; CHECK-LABEL: choice:
; CHECK:       .insn r 0x33, 5, 7, [[KEPT:\w+]], a1, a2 # czero.eqz
; CHECK-NEXT:  xor a0, a0, [[KEPT]]

declare i32 @llvm.ctpop.i32(i32)
declare i32 @llvm.umin.i32(i32, i32)
declare i32 @llvm.fshl.i32(i32, i32, i32)
declare i32 @llvm.fshr.i32(i32, i32, i32)
