// RUN: xdsl-opt %s -p lir-fold-addresses | filecheck %s

// A chain of additions and a shift is one addressing mode.
// CHECK-LABEL: @chain
// CHECK-NEXT: %p = mach.copy
// CHECK-NEXT: %i = mach.copy
// CHECK-NEXT: %v = lir.mov32rm mem<%p, %i * 4, 28>
mach.func @chain for x86_64 {
  %p = mach.copy rdi : gpr
  %i = mach.copy rsi : gpr
  %next = lir.add64ri %i, 1 : gpr
  %bytes = lir.shl64ri %next, 2 : gpr
  %element = lir.add64rr %p, %bytes : gpr
  %field = lir.lea64 mem<%element, 16> : gpr
  %v = lir.mov32rm mem<%field, 8> : gpr
  mach.return
}

// A symbol is relative to rip, which allows no index.
// CHECK-LABEL: @symbol
// CHECK:      %first = lir.mov32rm mem<@table + 4>
// CHECK-NEXT: %any = lir.mov32rm mem<%table, %i * 4>
mach.func @symbol for x86_64 {
  %i = mach.copy rdi : gpr
  %table = lir.lea64 mem<@table> : gpr
  %first = lir.mov32rm mem<%table, 4> : gpr
  %any = lir.mov32rm mem<%table, %i * 4> : gpr
  mach.return
}

// A 32-bit sum wraps, a scale is at most 8, and a displacement has 32 bits.
// CHECK-LABEL: @no_such_mode
// CHECK:      lir.mov32rm mem<%narrow>
// CHECK-NEXT: lir.mov32rm mem<%p, %wide * 4>
// CHECK-NEXT: lir.mov32rm mem<%far, 1>
mach.func @no_such_mode for x86_64 {
  %p = mach.copy rdi : gpr
  %narrow = lir.add32ri %p, 4 : gpr
  %wide = lir.shl64ri %p, 2 : gpr
  %far = lir.add64ri %p, 2147483647 : gpr
  %a = lir.mov32rm mem<%narrow> : gpr
  %b = lir.mov32rm mem<%p, %wide * 4> : gpr
  %c = lir.mov32rm mem<%far, 1> : gpr
  mach.return
}

// Folding would keep two registers alive through the loop, in place of one.
// CHECK-LABEL: @hoisted
// CHECK:      lir.mov32mi mem<%row>, 0
// CHECK-NEXT: %next = lir.add64ri
// CHECK-NEXT: lir.mov32mi mem<%next>, 0
mach.func @hoisted for x86_64 {
  %p = mach.copy rdi : gpr
  %i = mach.copy rsi : gpr
  %row = lir.lea64 mem<%p, %i * 8> : gpr
  mach.jump ^loop(%p)
^loop(%q: !mach.reg<gpr>):
  lir.mov32mi mem<%row>, 0
  %next = lir.add64ri %q, 4 : gpr
  lir.mov32mi mem<%next>, 0
  mach.jump ^loop(%next)
}
