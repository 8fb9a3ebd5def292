// RUN: xdsl-opt %s -t mir | filecheck %s

// Flags that a pass has made false are dropped, and new values and blocks are numbered.
mach.func @f for riscv64 {
  %v7 = mach.copy x10 : gpr
  %0 = rv.addi dead result = killed %v7, 1 : gpr
  mach.jump [fallthrough] ^loop
^done:
  mach.copy x10 = killed %0
  mach.return implicit x10
^loop:
  %1 = rv.lw killed %v7, 0 : gpr
  rv.bne [fallthrough] killed %1, x0, ^loop, ^done
}
// CHECK:      %8:gpr = ADDI %7, 1
// CHECK-NEXT: PseudoBR %bb.2
// CHECK:      $x10 = COPY killed %8
// CHECK:      %9:gpr = LW %7, 0
// CHECK-NEXT: BNE killed %9, $x0, %bb.2
// CHECK-NEXT: PseudoBR %bb.1
