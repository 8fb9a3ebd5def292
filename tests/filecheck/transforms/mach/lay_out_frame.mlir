// RUN: xdsl-opt %s -p mach-lay-out-frame | filecheck %s

// A leaf that needs no frame gets none, even if it has a slot that nothing names.
mach.func @leaf for riscv64 frame<local 64 align 8> {
  mach.return
}
// CHECK-LABEL: @leaf for riscv64 frame<local 64 align 8> attributes {mach.frame_size = 0 : i64}
// CHECK-NEXT:    mach.return

// Only the path that calls has a prologue.
mach.func @wrapped for riscv64 {
  rv.beq x10, x0, ^early, ^late
^early:
  mach.return
^late:
  rv.addi x9 = x10, 0
  mach.call @g, clobbers<c>
  mach.return
}
// CHECK-LABEL: @wrapped for riscv64 attributes {mach.frame_size = 16 : i64}
// CHECK-NEXT:    rv.beq x10, x0, ^early, ^late
// CHECK-NEXT:  ^early:
// CHECK-NEXT:    mach.return
// CHECK-NEXT:  ^late:
// CHECK-NEXT:    rv.addi x2 = x2, -16
// CHECK-NEXT:    rv.sd x1, x2, 0
// CHECK-NEXT:    rv.sd x9, x2, 8
// CHECK-NEXT:    rv.addi x9 = x10, 0
// CHECK-NEXT:    mach.call @g, clobbers<c>
// CHECK-NEXT:    rv.ld x1 = x2, 0
// CHECK-NEXT:    rv.ld x9 = x2, 8
// CHECK-NEXT:    rv.addi x2 = x2, 16
// CHECK-NEXT:    mach.return

// Outgoing arguments are lowest, then spills, then locals. Far slots are reached through a scratch register.
mach.func @large for riscv64 frame<local 100000 align 16, spill 8 align 8, outgoing 8 align 8 at 0, incoming 8 align 8 at 0> {
  rv.ld x10 = slot<3>, 0
  rv.sd x10, slot<2>, 0
  rv.sd x10, slot<1>, 0
  rv.sd x10, slot<0>, 0
  mach.call @g, clobbers<c>
  mach.return
}
// CHECK-LABEL: @large for riscv64 frame<local 100000 align 16 at 16, spill 8 align 8 at 8, outgoing 8 align 8 at 0, incoming 8 align 8 at 100032> attributes {mach.frame_size = 100032 : i64}
// CHECK-NEXT:    rv.addi x2 = x2, -16
// CHECK-NEXT:    rv.sd x1, x2, 0
// CHECK-NEXT:    rv.li x31 = -100016
// CHECK-NEXT:    rv.add x2 = x2, x31
// CHECK-NEXT:    rv.li x31 = 98304
// CHECK-NEXT:    rv.add x31 = x31, x2
// CHECK-NEXT:    rv.ld x10 = x31, 1728
// CHECK-NEXT:    rv.sd x10, x2, 0
// CHECK-NEXT:    rv.sd x10, x2, 8
// CHECK-NEXT:    rv.sd x10, x2, 16
// CHECK-NEXT:    mach.call @g, clobbers<c>
// CHECK-NEXT:    rv.li x31 = 100016
// CHECK-NEXT:    rv.add x2 = x2, x31
// CHECK-NEXT:    rv.ld x1 = x2, 0
// CHECK-NEXT:    rv.addi x2 = x2, 16
// CHECK-NEXT:    mach.return

// Where the stack pointer moves, slots are found from the frame pointer.
mach.func @dynamic for riscv64 frame<local 8 align 8> attributes {mach.dynamic_frame} {
  rv.sub x2 = x2, x10
  rv.sd x10, slot<0>, 0
  mach.return
}
// CHECK-LABEL: @dynamic for riscv64 frame<local 8 align 8 at 0> attributes {mach.dynamic_frame, mach.frame_size = 32 : i64}
// CHECK-NEXT:    rv.addi x2 = x2, -16
// CHECK-NEXT:    rv.sd x8, x2, 0
// CHECK-NEXT:    rv.addi x8 = x2, 0
// CHECK-NEXT:    rv.addi x2 = x2, -16
// CHECK-NEXT:    rv.sub x2 = x2, x10
// CHECK-NEXT:    rv.sd x10, x8, -16
// CHECK-NEXT:    rv.addi x2 = x8, 0
// CHECK-NEXT:    rv.ld x8 = x2, 0
// CHECK-NEXT:    rv.addi x2 = x2, 16
// CHECK-NEXT:    mach.return
