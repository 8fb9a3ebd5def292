// RUN: xdsl-opt %s -p mach-allocate-registers,mach-lay-out-frame --split-input-file --verify-diagnostics | filecheck %s

// CHECK: no machine is described for `vax`
mach.func @unknown for vax {
  mach.return
}

// -----

// CHECK: register class `vr` is not supported on riscv64
mach.func @class for riscv64 {
  %v = mach.implicit_def : vr
  mach.return
}

// -----

// CHECK: a block has arguments: run mach-split-operands first
mach.func @arguments for riscv64 {
  %a = mach.copy x10 : gpr
  mach.jump ^next(%a)
^next(%b: !mach.reg<gpr>):
  mach.return
}

// -----

// CHECK: unknown calling convention `pascal`
mach.func @convention for riscv64 {
  mach.call @g, clobbers<pascal>
  mach.return
}

// -----

// CHECK: a slot is aligned to more than the stack's 16 bytes
mach.func @aligned for riscv64 frame<local 64 align 64> {
  rv.sd x10, slot<0>, 0
  mach.return
}

// -----

// CHECK: the frame has no slot 2
mach.func @slot for riscv64 {
  rv.sd x10, slot<2>, 0
  mach.return
}

// -----

// CHECK: arith.constant is no machine instruction
mach.func @foreign for riscv64 {
  %one = arith.constant 1 : i32
  mach.return
}
