// The checks are written by `lowerdeck update-checks`.
// RUN: xdsl-opt %s -p lir-two-address | filecheck %s

// %a is needed again, so nothing may overwrite it. %last is not.
// CHECK-LABEL: mach.func @shared for x86_64 {
// CHECK-NEXT:    %[[A:.*]] = mach.copy rdi : gpr
// CHECK-NEXT:    %[[B:.*]] = mach.copy rsi : gpr
// CHECK-NEXT:    %[[SUM:.*]] = lir.lea32 mem<%[[A]], %[[B]] * 1> : gpr
// CHECK-NEXT:    %[[V0:.*]] = mach.copy %[[A]] : gpr
// CHECK-NEXT:    %[[LAST:.*]] = lir.sub32rr %[[V0]], %[[B]] : gpr
// CHECK-NEXT:    %[[MORE:.*]] = lir.add32ri %[[LAST]], 1 : gpr
// CHECK-NEXT:    mach.return
// CHECK-NEXT:  }
mach.func @shared for x86_64 {
  %a = mach.copy rdi : gpr
  %b = mach.copy rsi : gpr
  %sum = lir.add32rr %a, %b : gpr
  %last = lir.sub32rr %a, %b : gpr
  %more = lir.add32ri %last, 1 : gpr
  mach.return
}

// `lea` sets no flags.
// CHECK-LABEL: mach.func @flags_are_read for x86_64 {
// CHECK-NEXT:    %[[A:.*]] = mach.copy rdi : gpr
// CHECK-NEXT:    %[[V0:.*]] = mach.copy %[[A]] : gpr
// CHECK-NEXT:    %[[SUM:.*]] = lir.add32ri %[[V0]], 1 : gpr
// CHECK-NEXT:    %[[SAFE:.*]] = lir.cmov32rr %[[SUM]], %[[A]], "o" : gpr
// CHECK-NEXT:    mach.return
// CHECK-NEXT:  }
mach.func @flags_are_read for x86_64 {
  %a = mach.copy rdi : gpr
  %sum = lir.add32ri %a, 1 : gpr
  %safe = lir.cmov32rr %sum, %a, "o" : gpr
  mach.return
}
