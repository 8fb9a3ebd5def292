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

// -----

mach.func @f for aarch64 {
  a64.mul_v v0 = v0, v1, "2d"
  mach.return
}
// CHECK: the arrangement of a64.mul_v must be one of 8b, 16b, 4h, 8h, 2s, 4s

// -----

mach.func @f for aarch64 {
  a64.shl_v v0 = v0, 8, "16b"
  mach.return
}
// CHECK: field 2 of a64.shl_v is out of range
