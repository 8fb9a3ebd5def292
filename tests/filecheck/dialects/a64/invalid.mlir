// RUN: xdsl-opt %s --split-input-file --verify-diagnostics | filecheck %s

mach.func @f for aarch64 {
  a64.add_w x0 = x0, 4097
  mach.return
}
// CHECK: field 2 of a64.add_w

// -----

mach.func @f for aarch64 {
  a64.and_x x0 = x0, 5
  mach.return
}
// CHECK: field 2 of a64.and_x

// -----

mach.func @f for aarch64 {
  a64.ldr_x x0 = x0, 260
  mach.return
}
// CHECK: field 2 of a64.ldr_x

// -----

mach.func @f for aarch64 {
  a64.add_x x0 = x0, x1, "sxtw", 5
  mach.return
}
// CHECK: only a shift or an extension of a register may end a64.add_x

// -----

mach.func @f for aarch64 {
  a64.cset x0 = "maybe"
  mach.return
}
// CHECK: field 1 of a64.cset
