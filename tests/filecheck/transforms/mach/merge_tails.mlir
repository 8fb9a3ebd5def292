// The checks are written by `lowerdeck update-checks`.
// RUN: lowerdeck opt %s -p mach-lay-out-frame,mach-merge-tails | filecheck %s

// CHECK-LABEL: mach.func @same_call for riscv64 attributes {mach.frame_size = 16 : i64} {
// CHECK-NEXT:    rv.addi x2 = x2, -16
// CHECK-NEXT:    rv.sd x1, x2, 0
// CHECK-NEXT:    rv.beq x10, x0, ^left, ^right
// CHECK-NEXT:  ^left:
// CHECK-NEXT:    rv.li x10 = 1
// CHECK-NEXT:    mach.jump ^bb2
// CHECK-NEXT:  ^bb2:
// CHECK-NEXT:    mach.call @report, clobbers<c>, implicit x10
// CHECK-NEXT:    rv.ld x1 = x2, 0
// CHECK-NEXT:    rv.addi x2 = x2, 16
// CHECK-NEXT:    mach.return
// CHECK-NEXT:  ^right:
// CHECK-NEXT:    rv.li x10 = 2
// CHECK-NEXT:    mach.jump ^bb2
// CHECK-NEXT:  }
mach.func @same_call for riscv64 {
  rv.beq x10, x0, ^left, ^right
^left:
  rv.li x10 = 1
  mach.call @report, clobbers<c>, implicit x10
  mach.return
^right:
  rv.li x10 = 2
  mach.call @report, clobbers<c>, implicit x10
  mach.return
}

// The shared tail starts after what reads the flags.
// CHECK-LABEL: mach.func @flags for aarch64 attributes {mach.frame_size = 16 : i64} {
// CHECK-NEXT:    a64.sub_x sp = sp, 16
// CHECK-NEXT:    a64.str_x x30, sp, 0
// CHECK-NEXT:    a64.cbz_x x0, ^left, ^right
// CHECK-NEXT:  ^left:
// CHECK-NEXT:    a64.cmp_x x1, 1
// CHECK-NEXT:    a64.cset x0 = "eq"
// CHECK-NEXT:    mach.jump ^bb2
// CHECK-NEXT:  ^bb2:
// CHECK-NEXT:    mach.call @report, clobbers<c>, implicit x0
// CHECK-NEXT:    a64.ldr_x x30 = sp, 0
// CHECK-NEXT:    a64.add_x sp = sp, 16
// CHECK-NEXT:    mach.return
// CHECK-NEXT:  ^right:
// CHECK-NEXT:    a64.cmp_x x1, 2
// CHECK-NEXT:    a64.cset x0 = "eq"
// CHECK-NEXT:    mach.jump ^bb2
// CHECK-NEXT:  }
mach.func @flags for aarch64 {
  a64.cbz_x x0, ^left, ^right
^left:
  a64.cmp_x x1, 1
  a64.cset x0 = "eq"
  mach.call @report, clobbers<c>, implicit x0
  mach.return
^right:
  a64.cmp_x x1, 2
  a64.cset x0 = "eq"
  mach.call @report, clobbers<c>, implicit x0
  mach.return
}

// A frequent block keeps a short tail.
// CHECK-LABEL: mach.func @short for riscv64 attributes {mach.frame_size = 0 : i64} {
// CHECK-NEXT:    rv.beq x10, x0, ^left, ^right
// CHECK-NEXT:  ^left:
// CHECK-NEXT:    rv.li x11 = 1
// CHECK-NEXT:    rv.add x10 = x11, x12
// CHECK-NEXT:    mach.return implicit x10
// CHECK-NEXT:  ^right:
// CHECK-NEXT:    rv.li x11 = 2
// CHECK-NEXT:    rv.add x10 = x11, x12
// CHECK-NEXT:    mach.return implicit x10
// CHECK-NEXT:  }
mach.func @short for riscv64 {
  rv.beq x10, x0, ^left, ^right
^left:
  rv.li x11 = 1
  rv.add x10 = x11, x12
  mach.return implicit x10
^right:
  rv.li x11 = 2
  rv.add x10 = x11, x12
  mach.return implicit x10
}
