// RUN: xdsl-opt %s -p lir-expand-pseudos | filecheck %s

// One division serves a quotient and a remainder; an unsigned one is another division.
// CHECK-LABEL: @divide
// CHECK:      mach.copy rax = %a
// CHECK-NEXT: lir.cdq implicit rax, implicit_def rdx
// CHECK-NEXT: lir.idiv32r %b, implicit rax, implicit rdx, implicit_def rax, implicit_def rdx
// CHECK-NEXT: [[QUOTIENT:%.*]] = mach.copy rax
// CHECK-NEXT: [[REMAINDER:%.*]] = mach.copy rdx
// CHECK-NEXT: lir.add32rr [[QUOTIENT]], [[REMAINDER]]
// CHECK-NEXT: [[ZERO:%.*]] = lir.mov32ri 0
// CHECK-NEXT: mach.copy rax = %a
// CHECK-NEXT: mach.copy rdx = [[ZERO]]
// CHECK-NEXT: lir.div32r %b
mach.func @divide for x86_64 {
  %a = mach.copy rdi : gpr
  %b = mach.copy rsi : gpr
  %quotient, %0 = lir.idiv32rr %a, %b : gpr, gpr
  %1, %remainder = lir.idiv32rr %a, %b : gpr, gpr
  %sum = lir.add32rr %quotient, %remainder : gpr
  %2, %3 = lir.div32rr %a, %b : gpr, gpr
  mach.return
}

// CHECK-LABEL: @shift
// CHECK:      mach.copy rcx = %n
// CHECK-NEXT: %variable = lir.shl64rc %a, implicit rcx
// CHECK-NEXT: %constant = lir.shl64ri %a, 3
mach.func @shift for x86_64 {
  %a = mach.copy rdi : gpr
  %n = mach.copy rsi : gpr
  %variable = lir.shl64rr %a, %n : gpr
  %constant = lir.shl64ri %a, 3 : gpr
  mach.return
}

// CHECK-LABEL: @marks
// CHECK-NEXT: mach.return
mach.func @marks for x86_64 {
  lir.barrier
  lir.short_loop
  mach.return
}

// The wide product moves up to the narrow one, and gives both.
// CHECK-LABEL: @halves
// CHECK-NOT: lir.imul64rr
// CHECK: lir.mulwide64r
// CHECK: lir.imul64rr %a, %a
mach.func @halves for x86_64 {
  %a = mach.copy rdi : gpr
  %b = mach.copy rsi : gpr
  %low = lir.imul64rr %a, %b : gpr
  %unused, %high = lir.mulwide64rr %b, %a : gpr, gpr
  %square = lir.imul64rr %a, %a : gpr
  mach.copy rax = %low
  mach.copy rdx = %high
  mach.copy rcx = %square
  mach.return implicit rax, implicit rdx, implicit rcx
}
