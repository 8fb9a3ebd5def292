// RUN: ROUNDTRIP

mach.func @f for aarch64 frame<local 32 align 16> {
  %p = mach.copy x0 : gpr
  %i = a64.constant_w 70000 : gpr
  %q = a64.add_x %p, %i, "sxtw", 2 : gpr
  %m = a64.and_w %i, 255 : gpr
  %x = a64.ldr_d %q, %m, "uxtw", 3 : fpr
  a64.str_d %x, slot<0>, 8
  a64.ldp_x_post x1, x2, x3 = x3, 16
  a64.cmp_w %m, 4096
  a64.b_cond "hi", ^a, ^b
^a:
  a64.tbz_x %p, 63, ^a, ^b
^b:
  mach.return
}
// CHECK:      %i = a64.constant_w 70000 : gpr
// CHECK-NEXT: %q = a64.add_x %p, %i, "sxtw", 2 : gpr
// CHECK-NEXT: %m = a64.and_w %i, 255 : gpr
// CHECK-NEXT: %x = a64.ldr_d %q, %m, "uxtw", 3 : fpr
// CHECK-NEXT: a64.str_d %x, slot<0>, 8
// CHECK-NEXT: a64.ldp_x_post x1, x2, x3 = x3, 16
// CHECK-NEXT: a64.cmp_w %m, 4096
// CHECK-NEXT: a64.b_cond "hi", ^a, ^b
// CHECK-NEXT: ^a:
// CHECK-NEXT: a64.tbz_x %p, 63, ^a, ^b
