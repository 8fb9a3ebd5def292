// RUN: xdsl-opt %s -p 'lowerdeck-allocate-registers{check=true}' -t riscv-asm | filecheck %s

// What has its registers, and needs no frame, stays as it is.
riscv_func.func @assigned(%a: !riscv.reg<a0>, %b: !riscv.reg<a1>) -> !riscv.reg<a0> {
  %t = riscv.add %a, %b : (!riscv.reg<a0>, !riscv.reg<a1>) -> !riscv.reg<t3>
  %r = riscv.mul %t, %a : (!riscv.reg<t3>, !riscv.reg<a0>) -> !riscv.reg<a0>
  riscv_func.return %r : !riscv.reg<a0>
}
// CHECK-LABEL: assigned:
// CHECK-NEXT: add t3, a0, a1
// CHECK-NEXT: mul a0, t3, a0
// CHECK-NEXT: ret

// The convention places parameters and results that name no register.
riscv_func.func @unassigned(%a: !riscv.reg, %f: !riscv.freg, %b: !riscv.reg) -> !riscv.reg {
  riscv.fsd %a, %f, 0 : (!riscv.reg, !riscv.freg) -> ()
  %r = riscv.sub %b, %a : (!riscv.reg, !riscv.reg) -> !riscv.reg
  riscv_func.return %r : !riscv.reg
}
// CHECK-LABEL: unassigned:
// CHECK-NEXT: fsd fa0, 0(a0)
// CHECK-NEXT: sub a0, a1, a0
// CHECK-NEXT: ret

// `ecall` reads registers that it does not name.
riscv_func.func @system_call(%p: !riscv.reg<a1>) {
  %number = rv64.li 64 : !riscv.reg<a7>
  %file = rv64.li 1 : !riscv.reg<a0>
  riscv.ecall
  %written = rv64.get_register : !riscv.reg<a0>
  riscv.sw %p, %written, 0 : (!riscv.reg<a1>, !riscv.reg<a0>) -> ()
  riscv_func.return
}
// CHECK-LABEL: system_call:
// CHECK-NEXT: mv [[P:t[0-6]]], a1
// CHECK-NEXT: li a7, 64
// CHECK-NEXT: li a0, 1
// CHECK-NEXT: ecall
// CHECK-NEXT: sw a0, 0([[P]])

// The function's own stack data lies below the new frame, and its stack arguments above.
riscv_func.func @own_stack() {
  %sp = rv64.get_register : !riscv.reg<sp>
  %low = riscv.addi %sp, -16 : (!riscv.reg<sp>) -> !riscv.reg<sp>
  %argument = rv64.ld %low, 2040 : (!riscv.reg<sp>) -> !riscv.reg
  rv64.sd %low, %argument, 8 : (!riscv.reg<sp>, !riscv.reg) -> ()
  riscv_func.call @assigned() : () -> ()
  %high = riscv.addi %low, 16 : (!riscv.reg<sp>) -> !riscv.reg<sp>
  riscv_func.return
}
// CHECK-LABEL: own_stack:
// CHECK-NEXT: addi sp, sp, -16
// CHECK-NEXT: sd ra, 0(sp)
// CHECK-NEXT: addi sp, sp, -16
// CHECK-NEXT: li t6, 2056
// CHECK-NEXT: add t6, sp, t6
// CHECK-NEXT: ld t0, 0(t6)
// CHECK-NEXT: sd t0, 8(sp)
// CHECK-NEXT: jal assigned
// CHECK-NEXT: addi sp, sp, 16
// CHECK-NEXT: ld ra, 0(sp)
// CHECK-NEXT: addi sp, sp, 16
// CHECK-NEXT: ret

// Finished assembly, which makes its own frame, is left alone.
riscv_func.func @finished() {
  %sp = rv64.get_register : !riscv.reg<sp>
  %low = riscv.andi %sp, -64 : (!riscv.reg<sp>) -> !riscv.reg<sp>
  %saved = rv64.li 1 : !riscv.reg<s1>
  riscv_func.return
}
// CHECK-LABEL: finished:
// CHECK-NEXT: andi sp, sp, -64
// CHECK-NEXT: li s1, 1
// CHECK-NEXT: ret

// The assembler overwrites the operand of this load.
riscv_func.func @symbol(%p: !riscv.reg<a0>) {
  %q = riscv.addi %p, 8 : (!riscv.reg<a0>) -> !riscv.reg
  %f = riscv.fld %q, "pi" : (!riscv.reg) -> !riscv.freg
  riscv.fsd %q, %f, 0 : (!riscv.reg, !riscv.freg) -> ()
  riscv_func.return
}
// CHECK-LABEL: symbol:
// CHECK-NEXT: addi t0, a0, 8
// CHECK-NEXT: mv t1, t0
// CHECK-NEXT: fld ft0, pi, t1
// CHECK-NEXT: fsd ft0, 0(t0)
