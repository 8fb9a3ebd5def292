// RUN: xdsl-opt %s -p canonicalize | filecheck %s

// CHECK-LABEL: @folds
// CHECK-NEXT:    %a = mach.copy x0 : gpr
// CHECK-NEXT:    %[[SUM:.*]] = a64.add_x %a, 24 : gpr
// CHECK-NEXT:    mach.copy x0 = %[[SUM]]
mach.func @folds for aarch64 {
  %a = mach.copy x0 : gpr
  %same = a64.lsl_x %a, 0 : gpr
  %eight = a64.constant_x 8 : gpr
  %first = a64.add_x %same, %eight : gpr
  %second = a64.add_x %first, 16 : gpr
  mach.copy x0 = %second
  mach.return implicit x0
}

// A zero extension, a sum without an encoding, a shifted operand, and a compare.
// CHECK-LABEL: @stays
// CHECK:         %low = a64.add_w %a, 0
// CHECK-NEXT:    %page = a64.add_x %low, 4096
// CHECK-NEXT:    %byte = a64.add_x %page, 1
// CHECK-NEXT:    %spread = a64.orr_x %byte, %byte, "lsl", 8
// CHECK-NEXT:    a64.cmp_x %spread, 0
mach.func @stays for aarch64 {
  %a = mach.copy x0 : gpr
  %low = a64.add_w %a, 0 : gpr
  %page = a64.add_x %low, 4096 : gpr
  %byte = a64.add_x %page, 1 : gpr
  %spread = a64.orr_x %byte, %byte, "lsl", 8 : gpr
  a64.cmp_x %spread, 0
  a64.cset x0 = "eq"
  mach.return implicit x0
}

// No instruction subtracts an immediate from `xzr`.
// CHECK-LABEL: @negates
// CHECK:         a64.sub_x xzr, %eight
mach.func @negates for aarch64 {
  %eight = a64.constant_x 8 : gpr
  %negated = a64.sub_x xzr, %eight : gpr
  mach.copy x0 = %negated
  mach.return implicit x0
}
