// RUN: xdsl-opt %s --split-input-file --verify-diagnostics --parsing-diagnostics | filecheck %s

// CHECK: field 2 of rv.slli must be a uimm6
mach.func @f for riscv64 {
  rv.slli x10 = x10, 64
  mach.return
}

// -----

// CHECK: field 2 of rv.slliw must be a uimm5
mach.func @f for riscv64 {
  rv.slliw x10 = x10, 32
  mach.return
}

// -----

// CHECK: field 1 of rv.lui must be a uimm20
mach.func @f for riscv64 {
  rv.lui x10 = 1048576
  mach.return
}

// -----

// CHECK: field 2 of rv.lw must be a simm12
mach.func @f for riscv64 {
  rv.lw x10 = x10, -2049
  mach.return
}

// -----

// CHECK: field 0 of rv.fence must be a uimm4
mach.func @f for riscv64 {
  rv.fence 16, 3
  mach.return
}

// -----

// CHECK: field 1 of rv.csrrw must be a uimm12
mach.func @f for riscv64 {
  rv.csrrw x10 = 4096, x11
  mach.return
}

// -----

// CHECK: field 1 of rv.li must be a imm
mach.func @f for riscv64 {
  rv.li x10 = @g
  mach.return
}

// -----

// CHECK: field 3 of rv.fadd_d must be a rounding
mach.func @f for riscv64 {
  rv.fadd_d f10_d = f10_d, f11_d, 8
  mach.return
}

// -----

// CHECK: field 2 of rv.add must be a gpr
mach.func @f for riscv64 {
  rv.add x10 = x10, 1
  mach.return
}

// -----

// CHECK: field 1 of rv.xori must be a gpr
mach.func @f for riscv64 frame<local 8 align 8> {
  rv.xori x10 = slot<0>, 1
  mach.return
}

// -----

// CHECK: field 1 of rv.lla must be a symbol
mach.func @f for riscv64 {
  rv.lla x10 = x11
  mach.return
}

// -----

// CHECK: field 1 of rv.jump_table must be a table
mach.func @f for riscv64 {
  rv.jump_table x10, 3
}
