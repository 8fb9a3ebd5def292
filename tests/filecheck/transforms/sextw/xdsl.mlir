// RUN: xdsl-opt %s -p sextw-removal | filecheck %s

// Round a loop of blocks. With allocated registers the `sext.w` becomes a move.
riscv_func.func @blocks(%a: !riscv.reg<a0>, %b: !riscv.reg<a1>) attributes {rv.extended = [0]} {
  riscv_cf.branch ^loop(%a : !riscv.reg<a0>)
^loop(%x: !riscv.reg<a0>):
  riscv.label "loop"
  %s = riscv.sext.w %x : (!riscv.reg<a0>) -> !riscv.reg<t0>
  %t = riscv.sext.w %b : (!riscv.reg<a1>) -> !riscv.reg<t1>
  %y = riscv.xori %x, 1 : (!riscv.reg<a0>) -> !riscv.reg<a0>
  riscv_cf.blt %s : !riscv.reg<t0>, %t : !riscv.reg<t1>, ^loop(%y : !riscv.reg<a0>), ^done()
^done:
  riscv_func.return
}
// CHECK-LABEL: @blocks
// CHECK:       %s = riscv.mv %x : (!riscv.reg<a0>) -> !riscv.reg<t0>
// CHECK-NEXT:  %t = riscv.sext.w %b

// xDSL's stores take the address first.
riscv_func.func @stores(%a: !riscv.reg) {
  %value = riscv.sext.w %a : (!riscv.reg) -> !riscv.reg
  %address = riscv.sext.w %a : (!riscv.reg) -> !riscv.reg
  riscv.sw %address, %value, 0 : (!riscv.reg, !riscv.reg) -> ()
  riscv_func.return
}
// CHECK-LABEL: @stores
// CHECK:       riscv.sw %address, %a, 0

riscv_func.func @while(%a: !riscv.reg) -> !riscv.reg {
  %one = rv64.li 1 : !riscv.reg
  %last = riscv_scf.while (%x = %one) : (!riscv.reg) -> (!riscv.reg) {
    %s = riscv.sext.w %x : (!riscv.reg) -> !riscv.reg
    riscv_scf.condition(%s : !riscv.reg) %x : !riscv.reg
  } do {
  ^bb0(%y: !riscv.reg):
    %z = riscv.mul %y, %a : (!riscv.reg, !riscv.reg) -> !riscv.reg
    riscv_scf.yield %z : !riscv.reg
  }
  riscv_func.return %one : !riscv.reg
}
// CHECK-LABEL: @while
// CHECK-NOT:   sext.w
// CHECK:       riscv.mulw

// An `ecall` reads registers without naming their values.
riscv_func.func @hidden(%a: !riscv.reg<a1>) {
  %s = riscv.sext.w %a : (!riscv.reg<a1>) -> !riscv.reg<a0>
  riscv.sw %a, %s, 0 : (!riscv.reg<a1>, !riscv.reg<a0>) -> ()
  riscv.ecall
  riscv_func.return
}
// CHECK-LABEL: @hidden
// CHECK:       riscv.sext.w

// Each kind of narrowing. xDSL has no word form of a shift by a constant that can be built.
riscv_func.func @narrowed(%a: !riscv.reg) {
  %left = rv64.slli %a, 20 : (!riscv.reg) -> !riscv.reg
  %high = rv64.srli %a, 32 : (!riscv.reg) -> !riscv.reg
  %load = rv64.ld %a, 8 : (!riscv.reg) -> !riscv.reg
  %sum = riscv.add.uw %a, %a : (!riscv.reg, !riscv.reg) -> !riscv.reg
  %difference = riscv.sub %a, %sum : (!riscv.reg, !riscv.reg) -> !riscv.reg
  %0 = riscv.sext.w %left : (!riscv.reg) -> !riscv.reg
  %1 = riscv.sext.w %high : (!riscv.reg) -> !riscv.reg
  %2 = riscv.sext.w %load : (!riscv.reg) -> !riscv.reg
  %3 = riscv.sext.w %sum : (!riscv.reg) -> !riscv.reg
  %4 = riscv.sext.w %difference : (!riscv.reg) -> !riscv.reg
  "test.op"(%0, %1, %2, %3, %4) : (!riscv.reg, !riscv.reg, !riscv.reg, !riscv.reg, !riscv.reg) -> ()
  riscv_func.return
}
// CHECK-LABEL: @narrowed
// CHECK-NEXT:  %left = rv64.slli
// CHECK-NEXT:  %high = rv64.srai
// CHECK-NEXT:  %load = riscv.lw
// CHECK-NEXT:  %sum = riscv.addw
// CHECK-NEXT:  %difference = riscv.subw
// CHECK-NEXT:  riscv.sext.w %left
// CHECK-NEXT:  "test.op"
