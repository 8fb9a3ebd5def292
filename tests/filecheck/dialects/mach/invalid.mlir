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

// -----

// CHECK: mach.generic needs an `opcode` property
mach.func @f for riscv64 {
  "mach.generic"() <{form = #mach.form<>}> : () -> ()
  mach.return
}

// -----

// CHECK: the frame has no slot 1
mach.func @f for riscv64 frame<spill 8 align 8> {
  mach.spill slot<1>, x10
  mach.return
}

// -----

// CHECK: mach.parallel_copy takes pairs of registers and slots
mach.func @f for riscv64 {
  mach.parallel_copy def x10, x11, def x12
  mach.return
}

// -----

// CHECK: mach.parallel_copy defines the first physical register of a pair
mach.func @f for riscv64 {
  mach.parallel_copy x10, x11
  mach.return
}

// -----

// CHECK: mach.parallel_copy writes a destination twice
mach.func @f for riscv64 {
  mach.parallel_copy def x10, x11, def x10, x12
  mach.return
}

// -----

// CHECK: field 0 of mach.spill must be a slot
mach.func @f for riscv64 {
  mach.spill x11, x10
  mach.return
}

// -----

// CHECK: field 0 of mach.call must be a callee
mach.func @f for riscv64 {
  mach.call 4
  mach.return
}

// -----

// CHECK: rv.add defines 1 registers, not 2
mach.func @f for riscv64 {
  rv.add x10, x11 = x12
  mach.return
}

// -----

// CHECK: mach.copy needs a `form` property
mach.func @f for riscv64 {
  "mach.copy"() : () -> ()
  mach.return
}

// -----

// CHECK: the operands of mach.copy do not match its form
mach.func @f for riscv64 {
  "mach.copy"() <{form = #mach.form<def x10, value>}> : () -> ()
  mach.return
}

// -----

// CHECK: mach.copy has a bad property `flags`
mach.func @f for riscv64 {
  "mach.copy"() <{form = #mach.form<def x10, x11>, flags = 1}> : () -> ()
  mach.return
}

// -----

// CHECK: rv.beq needs `weights` for each of its successors
mach.func @f for riscv64 {
  rv.beq x10, x11, ^next, ^next weights<1>
^next:
  mach.return
}

// -----

// CHECK: mach.label has a `block` property, and no values
mach.func @f for riscv64 {
  "mach.label"() : () -> ()
  mach.return
}

// -----

// CHECK: mach.label must be the first op of its block
mach.func @f for riscv64 {
  mach.copy x10 = x11
  mach.label 0
  mach.return
}

// -----

// CHECK: mach.func needs a string property `target`
"mach.func"() <{sym_name = "f"}> ({}) : () -> ()

// -----

// CHECK: mach.func needs one region, and a `#mach.frame` if any
"mach.func"() <{sym_name = "f", target = "riscv64", frame = 8}> ({}) : () -> ()
