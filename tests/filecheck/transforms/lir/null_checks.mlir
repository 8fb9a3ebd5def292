// RUN: xdsl-opt %s -p lir-fold-null-checks | filecheck %s

// CHECK-LABEL: @field
// CHECK-NOT:  lir.cmp8mi
// CHECK:      lir.mov32mr [volatile] mem<%object, 12>, %one {lir.null_check = #hir.position<1>}
mach.func @field for x86_64 attributes {mach.convention = "java"} {
  %object = mach.copy rdi : ref
  lir.cmp8mi mem<%object>, 0 {lir.null_check = #hir.position<1>}
  %one = lir.mov32ri 1 : gpr
  lir.mov32mr mem<%object, 12>, %one
  mach.return
}

// A far field or an element may not fault, and a store must not happen before the exception.
// CHECK-LABEL: @stays
// CHECK-COUNT-3: lir.cmp8mi
mach.func @stays for x86_64 attributes {mach.convention = "java"} {
  %object = mach.copy rdi : ref
  %i = mach.copy rsi : gpr
  lir.cmp8mi mem<%object>, 0 {lir.null_check = #hir.position<1>}
  lir.mov32mi mem<%object, 4096>, 0
  lir.cmp8mi mem<%object>, 0 {lir.null_check = #hir.position<2>}
  lir.mov32mi mem<%object, %i * 4>, 0
  lir.cmp8mi mem<%object>, 0 {lir.null_check = #hir.position<3>}
  lir.mov32mi mem<@static>, 0
  lir.mov32mi mem<%object, 8>, 0
  mach.return
}
