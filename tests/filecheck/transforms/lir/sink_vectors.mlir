// RUN: xdsl-opt %s -p lir-sink-vectors | filecheck %s

// CHECK-LABEL: @sinks
// CHECK:      %a = lir.vmovupsyrm
// CHECK-NEXT: %twice = lir.vaddpsyrr
// CHECK-NEXT: %b = lir.vbroadcastssyrm
mach.func @sinks for x86_64 {
  %p = mach.copy rdi : gpr
  %b = lir.vbroadcastssyrm mem<%p, 32> : wide
  %a = lir.vmovupsyrm mem<%p> : wide
  %twice = lir.vaddpsyrr %a, %a : wide
  %sum = lir.vaddpsyrr %twice, %b : wide
  lir.vmovupsymr mem<%p>, %sum
  mach.return
}

// The store may change what was loaded.
// CHECK-LABEL: @stays
// CHECK:      lir.vmovupsyrm
// CHECK-NEXT: lir.mov32mi
mach.func @stays for x86_64 {
  %p = mach.copy rdi : gpr
  %a = lir.vmovupsyrm mem<%p> : wide
  lir.mov32mi mem<%p>, 0
  lir.vmovupsymr mem<%p, 32>, %a
  mach.return
}
