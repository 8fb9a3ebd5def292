// RUN: xdsl-opt %s -p 'mach-split-operands,mach-allocate-registers{check=true}' | filecheck %s

// Copies are coalesced: the loop has none.
mach.func @sum for riscv64 {
  %n = mach.copy x10 : gpr
  %start = mach.copy x11 : gpr
  mach.jump ^loop(%n, %start)
^loop(%i: !mach.reg<gpr>, %sum: !mach.reg<gpr>):
  %more = rv.add %sum, %i : gpr
  %next = rv.addi %i, -1 : gpr
  rv.bne %next, x0, ^loop(%next, %more), ^done
^done:
  mach.copy x11 = %more
  mach.return implicit x11
}
// CHECK-LABEL: @sum for
// CHECK-NEXT:    mach.jump ^loop
// CHECK-NEXT:  ^loop:
// CHECK-NEXT:    rv.add x11 = x11, x10
// CHECK-NEXT:    rv.addi x10 = x10, -1
// CHECK-NEXT:    rv.bne x10, x0, ^{{bb[0-9]+}}, ^done
// CHECK-NEXT:  ^{{bb[0-9]+}}:
// CHECK-NEXT:    mach.jump ^loop
// CHECK-NEXT:  ^done:
// CHECK-NEXT:    mach.return implicit x11

// A value that crosses a call in a loop takes a callee-saved register.
mach.func @hot_call for riscv64 {
  %p = mach.copy x10 : gpr
  mach.jump ^loop
^loop:
  mach.call @g, clobbers<c>
  %more = rv.ld %p, 0 : gpr
  rv.bne %more, x0, ^loop, ^done
^done:
  mach.return
}
// CHECK-LABEL: @hot_call for
// CHECK-NEXT:    mach.copy x8 = x10
// CHECK-NEXT:    mach.jump ^loop
// CHECK-NEXT:  ^loop:
// CHECK-NEXT:    mach.call @g, clobbers<c>
// CHECK-NEXT:    rv.ld {{x[0-9]+}} = x8, 0
// CHECK-NEXT:    rv.bne {{x[0-9]+}}, x0, ^loop, ^done
// CHECK-NEXT:  ^done:
// CHECK-NEXT:    mach.return

// With no callee-saved register, a value is reloaded only on the cold path that calls.
mach.func @cold_call for x86_64 attributes {mach.convention = "java"} {
  %p = mach.copy rdi : gpr
  mach.jump ^loop
^loop:
  lir.test64rr %p, %p
  lir.jcc "e", ^slow, ^latch {branch_weights = array<i32: 1, 1000>}
^slow:
  mach.call @g, clobbers<java>
  mach.jump ^latch
^latch:
  lir.test64rr %p, %p
  lir.jcc "ne", ^loop, ^done
^done:
  mach.return
}
// CHECK-LABEL: @cold_call for x86_64 frame<spill 8 align 8> attributes {mach.convention = "java"}
// CHECK-NEXT:    mach.copy rax = rdi
// CHECK-NEXT:    mach.jump ^loop
// CHECK-NEXT:  ^loop:
// CHECK-NEXT:    lir.test64rr rax, rax
// CHECK-NEXT:    lir.jcc "e", ^slow, ^latch {branch_weights = array<i32: 1, 1000>}
// CHECK-NEXT:  ^slow:
// CHECK-NEXT:    mach.spill slot<0>, rax
// CHECK-NEXT:    mach.call @g, clobbers<java>
// CHECK-NEXT:    mach.reload rax = slot<0>
// CHECK-NEXT:    mach.jump ^latch
// CHECK-NEXT:  ^latch:
// CHECK-NEXT:    lir.test64rr rax, rax
// CHECK-NEXT:    lir.jcc "ne", ^loop, ^done
// CHECK-NEXT:  ^done:
// CHECK-NEXT:    mach.return

// A constant is made again after a call, and is never stored.
mach.func @constant for riscv64 {
  %k = rv.li 5 : gpr
  rv.sd %k, x3, 0
  mach.call @g, clobbers<c>
  rv.sd %k, x3, 8
  mach.return
}
// CHECK-LABEL: @constant for
// CHECK-NEXT:    rv.li {{x[0-9]+}} = 5
// CHECK-NEXT:    rv.sd {{x[0-9]+}}, x3, 0
// CHECK-NEXT:    mach.call @g, clobbers<c>
// CHECK-NEXT:    rv.li {{x[0-9]+}} = 5
// CHECK-NEXT:    rv.sd {{x[0-9]+}}, x3, 8
// CHECK-NEXT:    mach.return

// Two values that are spilled one after the other share a slot.
mach.func @slots for riscv64 {
  %a = rv.ld x3, 0 : gpr
  mach.call @g, clobbers<c>
  rv.sd %a, x3, 0
  %b = rv.ld x3, 8 : gpr
  mach.call @g, clobbers<c>
  rv.sd %b, x3, 8
  mach.return
}
// CHECK-LABEL: @slots for riscv64 frame<spill 8 align 8>
// CHECK-NEXT:    rv.ld {{x[0-9]+}} = x3, 0
// CHECK-NEXT:    mach.spill slot<0>, {{x[0-9]+}}
// CHECK-NEXT:    mach.call @g, clobbers<c>
// CHECK-NEXT:    mach.reload {{x[0-9]+}} = slot<0>
// CHECK-NEXT:    rv.sd {{x[0-9]+}}, x3, 0
// CHECK-NEXT:    rv.ld {{x[0-9]+}} = x3, 8
// CHECK-NEXT:    mach.spill slot<0>, {{x[0-9]+}}
// CHECK-NEXT:    mach.call @g, clobbers<c>
// CHECK-NEXT:    mach.reload {{x[0-9]+}} = slot<0>
// CHECK-NEXT:    rv.sd {{x[0-9]+}}, x3, 8
// CHECK-NEXT:    mach.return

// A throw loses every register, so what the handler needs is stored before the call.
mach.func @throw for riscv64 {
  %n = mach.copy x10 : gpr
  mach.invoke @g, clobbers<c>, ^next, ^handler
^next:
  mach.return
^handler:
  mach.copy x10 = %n
  mach.return implicit x10
}
// CHECK-LABEL: @throw for riscv64 frame<spill 8 align 8>
// CHECK-NEXT:    mach.spill slot<0>, x10
// CHECK-NEXT:    mach.invoke @g, clobbers<c>, ^next, ^handler
// CHECK-NEXT:  ^next:
// CHECK-NEXT:    mach.return
// CHECK-NEXT:  ^handler:
// CHECK-NEXT:    mach.reload x10 = slot<0>
// CHECK-NEXT:    mach.return implicit x10

// Arguments that change places leave a parallel copy.
mach.func @swap for riscv64 {
  %a = mach.copy x10 : gpr
  %b = mach.copy x11 : gpr
  mach.copy x10 = %b
  mach.copy x11 = %a
  mach.tail_call @g, implicit x10, implicit x11
}
// CHECK-LABEL: @swap for
// CHECK-NEXT:    mach.parallel_copy x10 = x11, def x11, x10
// CHECK-NEXT:    mach.tail_call @g, implicit x10, implicit x11
