// RUN: xdsl-opt %s -p a64-combine | filecheck %s

// Neighbours pair up across an unrelated instruction, and then take the step of their base.
mach.func @pairs for aarch64 {
  a64.ldr_w x1 = x0, 4
  a64.add_w x5 = x5, x1
  a64.ldr_w x2 = x0, 0
  a64.add_x x0 = x0, 8
  a64.sub_x sp = sp, 16
  a64.str_x x19, sp, 0
  a64.str_x x20, sp, 8
  mach.return
}
// CHECK-LABEL: @pairs
// CHECK-NEXT: a64.ldp_w_post x2, x1, x0 = x0, 8
// CHECK-NEXT: a64.add_w x5 = x5, x1
// CHECK-NEXT: a64.stp_x_pre sp = x19, x20, sp, -16
// CHECK-NEXT: mach.return

// The store may change what the second load reads.
mach.func @aliased for aarch64 {
  a64.ldr_x x1 = x0, 0
  a64.str_w x1, x3, 0
  a64.ldr_x x2 = x0, 8
  mach.return
}
// CHECK-LABEL: @aliased
// CHECK-NOT: ldp

// The second load's register is still in use, and the first store's is overwritten.
mach.func @busy for aarch64 {
  a64.ldr_x x1 = x0, 0
  a64.add_x x5 = x2, x1
  a64.ldr_x x2 = x0, 8
  a64.str_x x5, x3, 0
  a64.add_x x5 = x5, 1
  a64.str_x x5, x3, 8
  mach.return
}
// CHECK-LABEL: @busy
// CHECK-NOT: {{ldp|stp}}

// Volatile accesses stay apart, and a step cannot pass another use of its register.
mach.func @kept for aarch64 {
  a64.ldr_x [volatile] x1 = x0, 0
  a64.ldr_x [volatile] x2 = x0, 8
  a64.ldr_w x4 = x3, 0
  a64.add_x x6 = x3, x4
  a64.add_x x3 = x3, 4
  mach.return
}
// CHECK-LABEL: @kept
// CHECK-NOT: {{ldp|post}}
// CHECK: mach.return

// In SSA form, the pair's results take the place of both loads'.
mach.func @values for aarch64 {
  %p = mach.copy x0 : gpr
  %high = a64.ldr_x %p, 8 : gpr
  %twice = a64.add_x %high, %high : gpr
  %low = a64.ldr_x %p, 0 : gpr
  %sum = a64.sub_x %twice, %low : gpr
  mach.return
}
// CHECK-LABEL: @values
// CHECK:      %low, %high = a64.ldp_x %p, 0
// CHECK-NEXT: %twice = a64.add_x %high, %high
// CHECK-NEXT: %sum = a64.sub_x %twice, %low

mach.func @barrier for aarch64 {
  a64.ldr_x x1 = x0, 0
  a64.barrier
  a64.ldr_x x2 = x0, 8
  mach.return
}
// CHECK-LABEL: @barrier
// CHECK-NEXT: a64.ldr_x x1
// CHECK-NEXT: a64.barrier
// CHECK-NEXT: a64.ldr_x x2

// The first access takes the step, and the next counts back from the new base, if it can.
mach.func @rebased for aarch64 {
  a64.ldrh_w x2 = x0, 0
  a64.ldrh_w x3 = x0, 6
  a64.add_x x0 = x0, 8
  a64.ldrh_w x4 = x1, 0
  a64.ldrh_w x5 = x1, -200
  a64.add_x x1 = x1, 64
  mach.return
}
// CHECK-LABEL: @rebased
// CHECK-NEXT: a64.ldrh_w_post x2, x0 = x0, 8
// CHECK-NEXT: a64.ldrh_w x3 = x0, -2
// CHECK-NEXT: a64.ldrh_w x4 = x1, 0
