// RUN: xdsl-opt %s --split-input-file --verify-diagnostics | filecheck %s

mach.func @f for riscv64 {
  rv.addi x10 = x10, 4096
  mach.return
}
// CHECK: field 2 of rv.addi must be a simm12
// -----
mach.func @f for riscv64 {
  rv.add x10 = x10
  mach.return
}
// CHECK: rv.add takes `gpr = gpr, gpr`, not 2 fields
// -----
mach.func @f for riscv64 {
  rv.add x10, x11
  mach.return
}
// CHECK: the results of rv.add do not match its form
// -----
mach.func @f for riscv64 {
  rv.beq x10, x11, ^next
^next:
  mach.return
}
// CHECK: rv.beq needs 2 successors, not 1
// -----
mach.func @f for riscv64 {
  mach.jump ^next
^next(%a: !mach.reg<gpr>):
  mach.return
}
// CHECK: mach.jump passes 0 values to a block that takes 1
// -----
mach.func @f for riscv64 {
  mach.return
  mach.return
}
// CHECK: mach.return must be the last op of its block
// -----
mach.func @f for riscv64 {
  mach.copy x10 = x11
}
// CHECK: a block must end with a terminator
