// The checks are written by `lowerdeck update-checks`.
// RUN: xdsl-opt %s -p mach-separate-exits | filecheck %s

// The base case gets a return of its own.
// CHECK-LABEL: mach.func @recursion for riscv64 {
// CHECK-NEXT:    %[[N:.*]] = mach.copy x10 : gpr
// CHECK-NEXT:    rv.beq %[[N]], x0, ^bb3(%[[N]]), ^recurse
// CHECK-NEXT:  ^recurse:
// CHECK-NEXT:    mach.call @recursion, clobbers<c>, implicit_def x10
// CHECK-NEXT:    %[[RESULT:.*]] = mach.copy x10 : gpr
// CHECK-NEXT:    mach.jump ^done(%[[RESULT]])
// CHECK-NEXT:  ^done(%[[VALUE:.*]]: !mach.reg<gpr>):
// CHECK-NEXT:    mach.copy x10 = %[[VALUE]]
// CHECK-NEXT:    mach.return implicit x10
// CHECK-NEXT:  ^bb3(%[[V0:.*]]: !mach.reg<gpr>):
// CHECK-NEXT:    mach.copy x10 = %[[V0]]
// CHECK-NEXT:    mach.return implicit x10
// CHECK-NEXT:  }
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

// A tail that calls needs the frame anyway.
// CHECK-LABEL: mach.func @calls_last for riscv64 {
// CHECK-NEXT:    rv.beq x10, x0, ^done, ^more
// CHECK-NEXT:  ^more:
// CHECK-NEXT:    mach.call @g, clobbers<c>
// CHECK-NEXT:    mach.jump ^done
// CHECK-NEXT:  ^done:
// CHECK-NEXT:    mach.call @g, clobbers<c>
// CHECK-NEXT:    mach.return
// CHECK-NEXT:  }
mach.func @calls_last for riscv64 {
  rv.beq x10, x0, ^done, ^more
^more:
  mach.call @g, clobbers<c>
  mach.jump ^done
^done:
  mach.call @g, clobbers<c>
  mach.return
}
