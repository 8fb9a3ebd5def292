// RUN: xdsl-opt %s -p cse,dce,canonicalize | filecheck %s

// xDSL's own passes may touch only what is pure in this instance.
mach.func @f for riscv64 {
  %one = rv.addi x0, 1 : gpr
  %same = rv.addi x0, 1 : gpr
  %dead = rv.lw %one, 0 : gpr
  %volatile = rv.lw [volatile] %one, 0 : gpr
  %before = mach.copy x10 : gpr
  rv.addi x10 = x10, 1
  rv.addi x10 = x10, 1
  %after = mach.copy x10 : gpr
  %unknown = mach.generic "ODD" result = %same : gpr
  rv.sd %before, %after, 0
  mach.return
}
// CHECK:      %one = rv.addi x0, 1
// CHECK-NEXT: %volatile = rv.lw [volatile] %one, 0
// CHECK-NEXT: %before = mach.copy x10
// CHECK-NEXT: rv.addi x10 = x10, 1
// CHECK-NEXT: rv.addi x10 = x10, 1
// CHECK-NEXT: %after = mach.copy x10
// CHECK-NEXT: %unknown = mach.generic "ODD" result = %one
// CHECK-NEXT: rv.sd %before, %after, 0
