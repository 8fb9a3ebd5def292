// RUN: xdsl-opt %s -p 'mach-split-operands{check=true}' | filecheck %s

// A block argument becomes copies. The back edge is split, and a cheap constant is made in place.
mach.func @loop for riscv64 {
  %n = mach.copy x10 : gpr
  %zero = rv.li 0 : gpr
  mach.jump ^loop(%zero)
^loop(%i: !mach.reg<gpr>):
  %next = rv.addi %i, 1 : gpr
  rv.blt %next, %n, ^loop(%next), ^done
^done:
  mach.return
}
// CHECK-LABEL: @loop for
// CHECK-NEXT:    %n = mach.copy x10 : gpr
// CHECK-NEXT:    rv.li vreg0<gpr> = 0
// CHECK-NEXT:    mach.jump ^loop
// CHECK-NEXT:  ^loop:
// CHECK-NEXT:    %i = mach.copy vreg0<gpr> : gpr
// CHECK-NEXT:    %next = rv.addi %i, 1 : gpr
// CHECK-NEXT:    rv.blt %next, %n, ^{{bb[0-9]+}}, ^done
// CHECK-NEXT:  ^{{bb[0-9]+}}:
// CHECK-NEXT:    mach.copy vreg0<gpr> = %next
// CHECK-NEXT:    mach.jump ^loop
// CHECK-NEXT:  ^done:
// CHECK-NEXT:    mach.return

// An exception edge cannot be split, so its copy comes before the call.
mach.func @throw for riscv64 {
  %n = mach.copy x10 : gpr
  mach.invoke @g, clobbers<c>, ^next, ^handler(%n)
^next:
  mach.return
^handler(%caught: !mach.reg<gpr>):
  mach.copy x10 = %caught
  mach.return implicit x10
}
// CHECK-LABEL: @throw for
// CHECK-NEXT:    %n = mach.copy x10 : gpr
// CHECK-NEXT:    mach.copy vreg0<gpr> = %n
// CHECK-NEXT:    mach.invoke @g, clobbers<c>, ^next, ^handler
// CHECK-NEXT:  ^next:
// CHECK-NEXT:    mach.return
// CHECK-NEXT:  ^handler:
// CHECK-NEXT:    %caught = mach.copy vreg0<gpr> : gpr
// CHECK-NEXT:    mach.copy x10 = %caught
// CHECK-NEXT:    mach.return implicit x10

// A tied operand that lives on is copied; one that ends is not; a commutable pair ties the one that ends.
mach.func @ties for x86_64 {
  %a = mach.copy rdi : gpr
  %b = mach.copy rsi : gpr
  %c = lir.sub64rr %a, %b : gpr
  %d = lir.sub64rr %c, %b : gpr
  %e = lir.imul64rr %a, %d : gpr
  mach.copy rax = %e
  mach.copy rdx = %a
  mach.return implicit rax, implicit rdx
}
// CHECK-LABEL: @ties for
// CHECK-NEXT:    %a = mach.copy rdi : gpr
// CHECK-NEXT:    %b = mach.copy rsi : gpr
// CHECK-NEXT:    %0 = mach.copy %a : gpr
// CHECK-NEXT:    %c = lir.sub64rr %0, %b : gpr
// CHECK-NEXT:    %d = lir.sub64rr %c, %b : gpr
// CHECK-NEXT:    %e = lir.imul64rr %d, %a : gpr
// CHECK-NEXT:    mach.copy rax = %e
// CHECK-NEXT:    mach.copy rdx = %a
// CHECK-NEXT:    mach.return implicit rax, implicit rdx

// An expensive constant that is used twice stays, and is copied.
mach.func @constants for riscv64 {
  %small = rv.li 7 : gpr
  %large = rv.li 123456789 : gpr
  mach.copy x10 = %small
  mach.copy x11 = %large
  mach.copy x12 = %large
  mach.tail_call @g, implicit x10, implicit x11, implicit x12
}
// CHECK-LABEL: @constants for
// CHECK-NEXT:    %large = rv.li 123456789 : gpr
// CHECK-NEXT:    mach.copy x11 = %large
// CHECK-NEXT:    mach.copy x12 = %large
// CHECK-NEXT:    rv.li x10 = 7
// CHECK-NEXT:    mach.tail_call @g, implicit x10, implicit x11, implicit x12
