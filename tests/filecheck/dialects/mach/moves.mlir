// RUN: PRINTS_ITSELF

// What register allocation leaves.
builtin.module {
  mach.func @allocated for riscv64 frame<spill 8 align 8, spill 4 align 4> {
    mach.spill slot<0>, x10
    mach.call @f, clobbers<c>, implicit x10, implicit_def x10
    mach.reload x11 = slot<0>
    mach.swap x10, x11 = x10, x11
    mach.parallel_copy x10 = x11, def x11, x10, slot<1>, x12
    mach.jump_through x12, @table1, attr<#mach.numbers<0, 0>>, ^last
  ^last:
    mach.tail_call x11, implicit x10
  }
}
