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

// Both the test after the rare call and the return are copied.
// CHECK-LABEL: mach.func @rare_calls for riscv64 {
// CHECK-NEXT:    %[[N:.*]] = mach.copy x10 : gpr
// CHECK-NEXT:    rv.beq %[[N]], x0, ^grow, ^bb5 weights<1, 100>
// CHECK-NEXT:  ^grow:
// CHECK-NEXT:    mach.call @grow, clobbers<c>
// CHECK-NEXT:    mach.jump ^check
// CHECK-NEXT:  ^check:
// CHECK-NEXT:    %[[NEXT:.*]] = rv.addi %[[N]], 1 : gpr
// CHECK-NEXT:    rv.beq %[[NEXT]], x0, ^flush(%[[NEXT]]), ^done(%[[NEXT]]) weights<1, 100>
// CHECK-NEXT:  ^flush(%[[V0:.*]]: !mach.reg<gpr>):
// CHECK-NEXT:    mach.call @flush, clobbers<c>
// CHECK-NEXT:    mach.jump ^done(%[[V0]])
// CHECK-NEXT:  ^done(%[[V1:.*]]: !mach.reg<gpr>):
// CHECK-NEXT:    mach.copy x10 = %[[V1]]
// CHECK-NEXT:    mach.return implicit x10
// CHECK-NEXT:  ^bb5:
// CHECK-NEXT:    %[[V2:.*]] = rv.addi %[[N]], 1 : gpr
// CHECK-NEXT:    rv.beq %[[V2]], x0, ^flush(%[[V2]]), ^bb6 weights<1, 100>
// CHECK-NEXT:  ^bb6:
// CHECK-NEXT:    mach.copy x10 = %[[V2]]
// CHECK-NEXT:    mach.return implicit x10
// CHECK-NEXT:  }
mach.func @rare_calls for riscv64 {
  %n = mach.copy x10 : gpr
  rv.beq %n, x0, ^grow, ^check weights<1, 100>
^grow:
  mach.call @grow, clobbers<c>
  mach.jump ^check
^check:
  %next = rv.addi %n, 1 : gpr
  rv.beq %next, x0, ^flush, ^done weights<1, 100>
^flush:
  mach.call @flush, clobbers<c>
  mach.jump ^done
^done:
  mach.copy x10 = %next
  mach.return implicit x10
}
