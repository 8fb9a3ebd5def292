// RUN: xdsl-opt %s -p mach-separate-exits | filecheck %s

// The base case gets a return of its own.
mach.func @recursion for riscv64 {
  %n = mach.copy x10 : gpr
  rv.beq %n, x0, ^done(%n), ^recurse
^recurse:
  mach.call @recursion, clobbers<c>, implicit_def x10
  %result = mach.copy x10 : gpr
  mach.jump ^done(%result)
^done(%value: !mach.reg<gpr>):
  mach.copy x10 = %value
  mach.return implicit x10
}
// CHECK-LABEL: @recursion for
// CHECK-NEXT:    %n = mach.copy x10 : gpr
// CHECK-NEXT:    rv.beq %n, x0, ^{{bb[0-9]+}}(%n), ^recurse
// CHECK-NEXT:  ^recurse:
// CHECK-NEXT:    mach.call @recursion, clobbers<c>, implicit_def x10
// CHECK-NEXT:    %result = mach.copy x10 : gpr
// CHECK-NEXT:    mach.jump ^done(%result)
// CHECK-NEXT:  ^done(%value: !mach.reg<gpr>):
// CHECK-NEXT:    mach.copy x10 = %value
// CHECK-NEXT:    mach.return implicit x10
// CHECK-NEXT:  ^{{bb[0-9]+}}(%0: !mach.reg<gpr>):
// CHECK-NEXT:    mach.copy x10 = %0
// CHECK-NEXT:    mach.return implicit x10

// A tail that calls needs the frame anyway.
mach.func @calls_last for riscv64 {
  rv.beq x10, x0, ^done, ^more
^more:
  mach.call @g, clobbers<c>
  mach.jump ^done
^done:
  mach.call @g, clobbers<c>
  mach.return
}
// CHECK-LABEL: @calls_last for
// CHECK-NEXT:    rv.beq x10, x0, ^done, ^more
// CHECK-NEXT:  ^more:
// CHECK-NEXT:    mach.call @g, clobbers<c>
// CHECK-NEXT:    mach.jump ^done
// CHECK-NEXT:  ^done:
// CHECK-NEXT:    mach.call @g, clobbers<c>
// CHECK-NEXT:    mach.return
