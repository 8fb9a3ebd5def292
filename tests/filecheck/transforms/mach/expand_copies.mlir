// The checks are written by `lowerdeck update-checks`.
// RUN: xdsl-opt %s -p 'mach-expand-copies{check=true}' | filecheck %s

// A register is read before it is overwritten.
// CHECK-LABEL: mach.func @chain for riscv64 {
// CHECK-NEXT:    mach.copy x12 = x11
// CHECK-NEXT:    mach.copy x11 = x10
// CHECK-NEXT:    mach.return implicit x11, implicit x12
// CHECK-NEXT:  }
mach.func @chain for riscv64 {
  mach.parallel_copy def x11, x10, def x12, x11
  mach.return implicit x11, implicit x12
}

// A cycle goes through a register that is not live.
// CHECK-LABEL: mach.func @cycle for riscv64 {
// CHECK-NEXT:    mach.copy x14 = x10
// CHECK-NEXT:    mach.copy x10 = x11
// CHECK-NEXT:    mach.copy x11 = x14
// CHECK-NEXT:    mach.return implicit x10, implicit x11, implicit x15
// CHECK-NEXT:  }
mach.func @cycle for riscv64 {
  mach.parallel_copy def x10, x11, def x11, x10
  mach.return implicit x10, implicit x11, implicit x15
}

// With none free, registers are swapped, and a move between slots borrows one.
// CHECK-LABEL: mach.func @crowded for x86_64 frame<spill 8 align 8, spill 8 align 8, spill 8 align 8> {
// CHECK-NEXT:    mach.spill slot<0>, rdx
// CHECK-NEXT:    mach.spill slot<2>, rax
// CHECK-NEXT:    mach.reload rax = slot<0>
// CHECK-NEXT:    mach.spill slot<1>, rax
// CHECK-NEXT:    mach.reload rax = slot<2>
// CHECK-NEXT:    mach.swap rax, rcx = rax, rcx
// CHECK-NEXT:    mach.call @g, implicit rax, implicit rcx, implicit rdx, implicit rsi, implicit rdi, implicit r8, implicit r9, implicit r10, implicit r11
// CHECK-NEXT:    mach.reload rax = slot<1>
// CHECK-NEXT:    mach.return implicit rax
// CHECK-NEXT:  }
mach.func @crowded for x86_64 frame<spill 8 align 8, spill 8 align 8> {
  mach.spill slot<0>, rdx
  mach.parallel_copy def rax, rcx, def rcx, rax, slot<1>, slot<0>
  mach.call @g, implicit rax, implicit rcx, implicit rdx, implicit rsi, implicit rdi, implicit r8, implicit r9, implicit r10, implicit r11
  mach.reload rax = slot<1>
  mach.return implicit rax
}
