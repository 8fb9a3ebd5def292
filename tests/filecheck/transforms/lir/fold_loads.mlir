// RUN: xdsl-opt %s -p lir-fold-loads | filecheck %s

// CHECK-LABEL: @sources
// CHECK:      %sum = lir.add32rm %x, mem<%p>
// CHECK-NEXT: %wide = lir.movsx64_32rm mem<%p, 4>
// CHECK-NEXT: lir.cmp32mr mem<%p, 8>, %x
// CHECK-NEXT: lir.cmp8mi mem<%p, 12>, 0
mach.func @sources for x86_64 {
  %p = mach.copy rdi : gpr
  %x = mach.copy rsi : gpr
  %a = lir.mov32rm mem<%p> : gpr
  %sum = lir.add32rr %a, %x : gpr
  %b = lir.mov32rm mem<%p, 4> : gpr
  %wide = lir.movsx64_32rr %b : gpr
  %c = lir.mov32rm mem<%p, 8> : gpr
  lir.cmp32rr %c, %x
  %d = lir.movzx32_8rm mem<%p, 12> : gpr
  lir.test8rr %d, %d
  mach.return
}

// CHECK-LABEL: @update
// CHECK:      lir.add32mr mem<%p>, %x
// CHECK-NEXT: lir.add8mi mem<%p, 4>, -56
// CHECK-NEXT: %difference = lir.sub32rm %x, mem<%p>
// CHECK-NEXT: lir.mov32mr mem<%p>, %difference
mach.func @update for x86_64 {
  %p = mach.copy rdi : gpr
  %x = mach.copy rsi : gpr
  %a = lir.mov32rm mem<%p> : gpr
  %sum = lir.add32rr %x, %a : gpr
  lir.mov32mr mem<%p>, %sum
  %b = lir.movzx32_8rm mem<%p, 4> : gpr
  %byte = lir.add32ri %b, 200 : gpr
  lir.mov8mr mem<%p, 4>, %byte
  %c = lir.mov32rm mem<%p> : gpr
  %difference = lir.sub32rr %x, %c : gpr
  lir.mov32mr mem<%p>, %difference
  mach.return
}

// Only the slow path needs the length in a register.
// CHECK-LABEL: @bounds
// CHECK:      lir.cmp32rm %i, mem<%array, 8>
// CHECK-NEXT: lir.trap_if_m "ae", @fail, %i, mem<%array, 8>
mach.func @bounds for x86_64 {
  %array = mach.copy rdi : gpr
  %i = mach.copy rsi : gpr
  %length = lir.mov32rm mem<%array, 8> : gpr
  lir.cmp32rr %i, %length
  lir.trap_if "ae", @fail, %i, %length
  mach.return
}

// A load passes no store or call, is made once, stays as wide as it was, and may be volatile.
// CHECK-LABEL: @stays
// CHECK:      lir.add32rr %x, %before_store
// CHECK:      lir.add32rr %x, %before_call
// CHECK:      lir.add32rr %twice, %twice
// CHECK:      lir.add32rr %x, %narrow
// CHECK:      lir.add32rr %x, %volatile
mach.func @stays for x86_64 {
  %p = mach.copy rdi : gpr
  %x = mach.copy rsi : gpr
  %before_store = lir.mov32rm mem<%p> : gpr
  lir.mov32mi mem<%x>, 0
  %a = lir.add32rr %x, %before_store : gpr
  %before_call = lir.mov32rm mem<%p> : gpr
  mach.call @f, clobbers<c>
  %b = lir.add32rr %x, %before_call : gpr
  %twice = lir.mov32rm mem<%p> : gpr
  %c = lir.add32rr %twice, %twice : gpr
  %narrow = lir.movzx32_8rm mem<%p> : gpr
  %d = lir.add32rr %x, %narrow : gpr
  %volatile = lir.mov32rm [volatile] mem<%p> : gpr
  %e = lir.add32rr %x, %volatile : gpr
  mach.return
}

// CHECK-LABEL: @pointer
// CHECK: lir.add64mi mem<%p>, 16
// CHECK-NEXT: mach.return
mach.func @pointer for x86_64 {
  %p = mach.copy rdi : gpr
  %old = lir.mov64rm mem<%p> : gpr
  %new = lir.lea64 mem<%old, 16> : gpr
  lir.mov64mr mem<%p>, %new
  mach.return
}
