// RUN: xdsl-opt %s -p mach-lay-out-blocks | filecheck %s

// The rare block goes last, the branch is turned to fall through, and an empty block is skipped.
mach.func @cold for riscv64 {
  rv.bne x10, x0, ^empty, ^rare {branch_weights = array<i32: 1000, 1>}
^rare:
  mach.call @abort, clobbers<c>
  mach.unreachable
^empty:
  mach.jump ^usual
^usual:
  mach.return
}
// CHECK-LABEL: @cold for
// CHECK-NEXT:    rv.beq x10, x0, ^rare, ^usual {branch_weights = array<i32: 1, 1000>}
// CHECK-NEXT:  ^usual:
// CHECK-NEXT:    mach.return
// CHECK-NEXT:  ^rare:
// CHECK-NEXT:    mach.call @abort, clobbers<c>
// CHECK-NEXT:    mach.unreachable

// The arm that cannot fall into the latch gets a copy of it.
mach.func @tail for riscv64 {
  mach.jump ^loop
^loop:
  rv.blt x10, x11, ^left, ^right
^left:
  rv.addi x12 = x12, 1
  mach.jump ^latch
^right:
  rv.addi x12 = x12, 2
  mach.jump ^latch
^latch:
  rv.addi x10 = x10, -1
  rv.bne x10, x0, ^loop, ^done
^done:
  mach.return
}
// CHECK-LABEL: @tail for
// CHECK-NEXT:    mach.jump ^loop
// CHECK-NEXT:  ^loop:
// CHECK-NEXT:    rv.bge x10, x11, ^right, ^left
// CHECK-NEXT:  ^left:
// CHECK-NEXT:    rv.addi x12 = x12, 1
// CHECK-NEXT:    mach.jump ^latch
// CHECK-NEXT:  ^latch:
// CHECK-NEXT:    rv.addi x10 = x10, -1
// CHECK-NEXT:    rv.bne x10, x0, ^loop, ^done
// CHECK-NEXT:  ^done:
// CHECK-NEXT:    mach.return
// CHECK-NEXT:  ^right:
// CHECK-NEXT:    rv.addi x12 = x12, 2
// CHECK-NEXT:    rv.addi x10 = x10, -1
// CHECK-NEXT:    rv.bne x10, x0, ^loop, ^done

// A block that an exception enters is not skipped, and a block that calls is not copied.
mach.func @pad for riscv64 {
  mach.invoke @g, clobbers<c>, ^join, ^pad
^pad:
  mach.jump ^join
^join:
  mach.call @g, clobbers<c>
  mach.return
}
// CHECK-LABEL: @pad for
// CHECK-NEXT:    mach.invoke @g, clobbers<c>, ^join, ^pad
// CHECK-NEXT:  ^join:
// CHECK-NEXT:    mach.call @g, clobbers<c>
// CHECK-NEXT:    mach.return
// CHECK-NEXT:  ^pad:
// CHECK-NEXT:    mach.jump ^join
