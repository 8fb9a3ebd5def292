// RUN: ROUNDTRIP

// SSA form: phis are block arguments, and a value may be used before its block is written.
mach.func @ssa for riscv64 frame<local 16 align 8, incoming 8 align 8 at 0> {
  %n = mach.copy [sext32] x10 : gpr
  mach.jump ^define
^use(%i: !mach.reg<gpr>):
  %sum = rv.add [nsw] killed %i, %late : gpr
  rv.sd %sum, slot<0> + 8, 0 memory<"store (s64)">
  rv.bne %sum, x0, ^use(%sum), ^done weights<7, 1>
^define:
  %late = rv.lui @table<"riscv-hi"> - 4 : gpr
  mach.jump ^use(%n)
^done:
  mach.copy x10 = %sum
  mach.return implicit x10
}
// CHECK:      mach.func @ssa for riscv64 frame<local 16 align 8, incoming 8 align 8 at 0> {
// CHECK-NEXT:   %n = mach.copy [sext32] x10 : gpr
// CHECK-NEXT:   mach.jump ^define
// CHECK-NEXT: ^use(%i: !mach.reg<gpr>):
// CHECK-NEXT:   %sum = rv.add [nsw] killed %i, %late : gpr
// CHECK-NEXT:   rv.sd %sum, slot<0> + 8, 0 memory<"store (s64)">
// CHECK-NEXT:   rv.bne %sum, x0, ^use(%sum), ^done weights<7, 1>
// CHECK-NEXT: ^define:
// CHECK-NEXT:   %late = rv.lui @table<"riscv-hi"> - 4 : gpr
// CHECK-NEXT:   mach.jump ^use(%n)
// CHECK-NEXT: ^done:
// CHECK-NEXT:   mach.copy x10 = %sum
// CHECK-NEXT:   mach.return implicit x10

// Register form, a call that can throw, and an opcode that nothing models.
mach.func @registers for riscv64 {
  mach.label 0 title ".entry" live_ins<x10, x11: 0x3>
  mach.implicit_def undef vreg5<pair>[sub0] =
  rv.addi renamable x10 = killed x10, -1
  %a = mach.generic "ODD" dead result, x5 = vreg5<pair>(tied 1), none, "eq", opaque<"!7">, attr<i32> : gpr
  %r = mach.invoke @f, clobbers<csr>, implicit x10, implicit_def result, ^next, ^handler {offset = 3 : i32} : gpr
^next:
  mach.asm "la a0, ${1}", @f, implicit_def x10
  mach.generic "BRANCH" block<2> notes<"debug-location !3">
  mach.leave ^handler
^handler:
  mach.label 2 order<4, 3> phi<1, 0: killed value> flags<nnan>
  mach.unreachable
}
// CHECK:        mach.label 0 title ".entry" live_ins<x10, x11: 0x3>
// CHECK-NEXT:   mach.implicit_def undef vreg5<pair>[sub0] =
// CHECK-NEXT:   rv.addi renamable x10 = killed x10, -1
// CHECK-NEXT:   %a = mach.generic "ODD" dead result, x5 = vreg5<pair>(tied 1), none, "eq", opaque<"!7">, attr<i32> : gpr
// CHECK-NEXT:   %r = mach.invoke @f, clobbers<csr>, implicit x10, implicit_def result, ^next, ^handler {offset = 3 : i32} : gpr
// CHECK-NEXT: ^next:
// CHECK-NEXT:   mach.asm "la a0, ${1}", @f, implicit_def x10
// CHECK-NEXT:   mach.generic "BRANCH" block<2> notes<"debug-location !3">
// CHECK-NEXT:   mach.leave ^handler
// CHECK-NEXT: ^handler:
// CHECK-NEXT:   mach.label 2 order<4, 3> phi<1, 0: killed value> flags<nnan>
// CHECK-NEXT:   mach.unreachable
