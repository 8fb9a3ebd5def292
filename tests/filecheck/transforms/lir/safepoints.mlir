// RUN: xdsl-opt %s -p lir-find-safepoints --split-input-file --verify-diagnostics | filecheck %s

// The element's address is computed again after the collector may have moved the array.
// CHECK-LABEL: @interior
// CHECK-SAME: lir.reference_parameters = #mach.form<rdi>
// CHECK:      %old = lir.mov64rm [reference] mem<%element> : ref
// CHECK-NEXT: mach.call [reference] @make
// CHECK-NEXT: %new = mach.copy rax
// CHECK-NEXT: [[DATA:%.*]] = lir.lea64 mem<%array, 16> : interior
// CHECK-NEXT: [[ELEMENT:%.*]] = lir.lea64 mem<[[DATA]], %i * 8> : interior
// CHECK-NEXT: lir.mov64mr mem<[[ELEMENT]]>, %new
mach.func @interior for x86_64 attributes {mach.convention = "java"} {
  %array = mach.copy rdi : ref
  %i = mach.copy rsi : gpr
  %data = lir.lea64 mem<%array, 16> : interior
  %element = lir.lea64 mem<%data, %i * 8> : interior
  %old = lir.mov64rm mem<%element> : ref
  mach.call @make, clobbers<java>, implicit_def rax {lir.at = #hir.position<3>}
  %new = mach.copy rax : ref
  lir.mov64mr mem<%element>, %new
  mach.return
}

// -----

// CHECK: mach.jump would let an interior pointer lose its base
mach.func @merged for x86_64 attributes {mach.convention = "java"} {
  %array = mach.copy rdi : ref
  %data = lir.lea64 mem<%array, 16> : interior
  mach.jump ^next(%data)
^next(%p: !mach.reg<interior>):
  mach.return
}
