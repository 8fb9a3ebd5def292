// RUN: xdsl-opt %s -p mach-eliminate-dead-code | filecheck %s

// A counter that only feeds itself goes. A volatile load stays.
mach.func @values for riscv64 {
  %p = mach.copy x10 : gpr
  mach.jump ^loop(%p)
^loop(%i: !mach.reg<gpr>):
  %next = rv.addi %i, 1 : gpr
  %polled = rv.lw [volatile] %p, 0 : gpr
  rv.bne %p, x0, ^loop(%next), ^done
^done:
  mach.return
}
// CHECK-LABEL: @values for
// CHECK-NEXT:    %p = mach.copy x10 : gpr
// CHECK-NEXT:    mach.jump ^loop
// CHECK-NEXT:  ^loop:
// CHECK-NEXT:    %polled = rv.lw [volatile] %p, 0 : gpr
// CHECK-NEXT:    rv.bne %p, x0, ^loop, ^done
// CHECK-NEXT:  ^done:
// CHECK-NEXT:    mach.return

// After allocation: a write that a call clobbers and a spill that nothing reloads go. A write to the stack pointer stays.
mach.func @places for riscv64 frame<spill 8 align 8, spill 8 align 8> {
  rv.li x6 = 1
  rv.addi x7 = x6, 1
  mach.spill slot<0>, x10
  mach.spill slot<1>, x11
  rv.addi x2 = x2, -16
  mach.call @g, clobbers<c>
  mach.reload x10 = slot<1>
  mach.return implicit x10
}
// CHECK-LABEL: @places for riscv64 frame<spill 8 align 8, spill 8 align 8>
// CHECK-NEXT:    mach.spill slot<1>, x11
// CHECK-NEXT:    rv.addi x2 = x2, -16
// CHECK-NEXT:    mach.call @g, clobbers<c>
// CHECK-NEXT:    mach.reload x10 = slot<1>
// CHECK-NEXT:    mach.return implicit x10
