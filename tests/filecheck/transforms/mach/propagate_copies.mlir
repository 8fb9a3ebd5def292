// RUN: xdsl-opt %s -p 'mach-propagate-copies{check=true}' | filecheck %s

// A copy within a class goes, and so does an argument that a loop never changes. A copy to another class stays.
mach.func @values for riscv64 {
  %a = mach.copy x10 : gpr
  %b = mach.copy %a : gpr
  mach.jump ^loop(%b, %b)
^loop(%same: !mach.reg<gpr>, %i: !mach.reg<gpr>):
  %next = rv.add %i, %same : gpr
  rv.bne %next, x0, ^loop(%same, %next), ^done
^done:
  %float = mach.copy %next : fpr64
  mach.copy f10_d = %float
  mach.return implicit f10_d
}
// CHECK-LABEL: @values for
// CHECK-NEXT:    %a = mach.copy x10 : gpr
// CHECK-NEXT:    mach.jump ^loop(%a)
// CHECK-NEXT:  ^loop(%i: !mach.reg<gpr>):
// CHECK-NEXT:    %next = rv.add %i, %a : gpr
// CHECK-NEXT:    rv.bne %next, x0, ^loop(%next), ^done
// CHECK-NEXT:  ^done:
// CHECK-NEXT:    %float = mach.copy %next : fpr64
// CHECK-NEXT:    mach.copy f10_d = %float
// CHECK-NEXT:    mach.return implicit f10_d

// After allocation: a move to where the value is already goes, and a reload becomes a copy.
mach.func @places for riscv64 frame<spill 8 align 8> {
  mach.spill slot<0>, x10
  mach.reload x10 = slot<0>
  mach.reload x11 = slot<0>
  mach.spill slot<0>, x11
  rv.li x12 = 3
  rv.li x12 = 3
  mach.call @g, clobbers<c>, implicit x10, implicit x11, implicit x12
  mach.reload x10 = slot<0>
  mach.return implicit x10
}
// CHECK-LABEL: @places for riscv64 frame<spill 8 align 8>
// CHECK-NEXT:    mach.spill slot<0>, x10
// CHECK-NEXT:    mach.copy x11 = x10
// CHECK-NEXT:    rv.li x12 = 3
// CHECK-NEXT:    mach.call @g, clobbers<c>, implicit x10, implicit x11, implicit x12
// CHECK-NEXT:    mach.reload x10 = slot<0>
// CHECK-NEXT:    mach.return implicit x10

// Nothing is known where paths join.
mach.func @join for riscv64 {
  mach.copy x11 = x10
  mach.jump ^loop
^loop:
  mach.copy x11 = x10
  rv.addi x10 = x11, -1
  rv.bne x10, x0, ^loop, ^done
^done:
  mach.return
}
// CHECK-LABEL: @join for
// CHECK-NEXT:    mach.copy x11 = x10
// CHECK-NEXT:    mach.jump ^loop
// CHECK-NEXT:  ^loop:
// CHECK-NEXT:    mach.copy x11 = x10
// CHECK-NEXT:    rv.addi x10 = x11, -1
// CHECK-NEXT:    rv.bne x10, x0, ^loop, ^done
// CHECK-NEXT:  ^done:
// CHECK-NEXT:    mach.return
