// RUN: xdsl-opt %s -p canonicalize | filecheck %s
// RUN: lowerdeck opt %s -p canonicalize --disable-pattern rv.ld-offset | filecheck %s --check-prefix=OFF
// OFF: rv.ld %field, 8

// CHECK-LABEL: @folds
// CHECK-NEXT:    %a = mach.copy x10 : gpr
// CHECK-NEXT:    %[[LOADED:.*]] = rv.ld %a, 24 memory<"load (s64)"> : gpr
// CHECK-NEXT:    %[[MASKED:.*]] = rv.andi %[[LOADED]], 255 : gpr
// CHECK-NEXT:    mach.copy x10 = %[[MASKED]]
mach.func @folds for riscv64 {
  %a = mach.copy x10 : gpr
  %same = rv.addi %a, 0 : gpr
  %copy = mach.copy %same : gpr
  %field = rv.addi %copy, 16 : gpr
  %loaded = rv.ld %field, 8 memory<"load (s64)"> : gpr
  %mask = rv.li 255 : gpr
  %masked = rv.and %loaded, %mask : gpr
  %unused = rv.mul %a, %a : gpr
  mach.copy x10 = %masked
  mach.return implicit x10
}

// An extension, an offset out of reach, another class, a volatile load, and a relocation.
// CHECK-LABEL: @stays
// CHECK:         %word = rv.addiw %a, 0
// CHECK-NEXT:    %far = rv.addi %word, 2040
// CHECK-NEXT:    %narrow = rv.addi %a, 0 : gprc
// CHECK-NEXT:    rv.sd %narrow, %far, 8
// CHECK-NEXT:    %read = rv.lw [volatile] %far, 0
// CHECK-NEXT:    rv.sw %a, %far, @g<"riscv-lo">
mach.func @stays for riscv64 {
  %a = mach.copy x10 : gpr
  %word = rv.addiw %a, 0 : gpr
  %far = rv.addi %word, 2040 : gpr
  %narrow = rv.addi %a, 0 : gprc
  rv.sd %narrow, %far, 8
  %read = rv.lw [volatile] %far, 0 : gpr
  rv.sw %a, %far, @g<"riscv-lo">
  mach.return
}

// A register may change between two instructions, and be read by one that does not name it.
// CHECK-LABEL: @registers
// CHECK-NEXT:    %old = rv.addi x10, 8
// CHECK-NEXT:    rv.addi x10 = x11, 0
// CHECK-NEXT:    rv.sd x0, %old, 0
mach.func @registers for riscv64 {
  %old = rv.addi x10, 8 : gpr
  rv.addi x10 = x11, 0
  rv.sd x0, %old, 0
  mach.return
}

// CHECK-LABEL: @unreachable
// CHECK-NEXT:    mach.return
// CHECK-NEXT:  }
mach.func @unreachable for riscv64 {
  mach.return
^never:
  %circular = rv.addi %circular, 0 : gpr
  mach.jump ^never
}
