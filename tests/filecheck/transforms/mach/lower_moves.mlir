// RUN: xdsl-opt %s -p mach-lower-moves | filecheck %s

mach.func @moves for riscv64 frame<spill 8 align 8> {
  mach.implicit_def x12 =
  mach.copy x10 = x10
  mach.copy x11 = x10
  mach.copy f10_d = x10
  mach.spill slot<0>, f10_d
  mach.reload x10 = slot<0>
  mach.return
}
// CHECK-LABEL: @moves for riscv64 frame<spill 8 align 8>
// CHECK-NEXT:    rv.addi x11 = x10, 0
// CHECK-NEXT:    rv.fmv_d_x f10_d = x10
// CHECK-NEXT:    rv.fsd f10_d, slot<0>, 0
// CHECK-NEXT:    rv.ld x10 = slot<0>, 0
// CHECK-NEXT:    mach.return
