// RUN: xdsl-opt %s -p lir-two-address | filecheck %s

// %a is needed again, so nothing may overwrite it. %last is not.
// CHECK-LABEL: @shared
// CHECK:      %sum = lir.lea32 mem<%a, %b * 1>
// CHECK-NEXT: [[COPY:%.*]] = mach.copy %a
// CHECK-NEXT: %last = lir.sub32rr [[COPY]], %b
// CHECK-NEXT: %more = lir.add32ri %last, 1
mach.func @shared for x86_64 {
  %a = mach.copy rdi : gpr
  %b = mach.copy rsi : gpr
  %sum = lir.add32rr %a, %b : gpr
  %last = lir.sub32rr %a, %b : gpr
  %more = lir.add32ri %last, 1 : gpr
  mach.return
}

// `lea` sets no flags.
// CHECK-LABEL: @flags_are_read
// CHECK:      [[COPY:%.*]] = mach.copy %a
// CHECK-NEXT: %sum = lir.add32ri [[COPY]], 1
mach.func @flags_are_read for x86_64 {
  %a = mach.copy rdi : gpr
  %sum = lir.add32ri %a, 1 : gpr
  %safe = lir.cmov32rr %sum, %a, "o" : gpr
  mach.return
}
