// RUN: xdsl-opt %s -p 'ext-set-march{march="x86-64-v3"},lir-use-vex' | filecheck %s
// RUN: xdsl-opt %s -p lir-use-vex | filecheck %s --check-prefix SSE

// SSE: lir.addsdrr
// SSE-NOT: vzeroupper

// CHECK-LABEL: @scalars
// CHECK-NEXT: lir.vaddsdrr xmm0 = xmm0, xmm1
// CHECK-NEXT: mach.return
mach.func @scalars for x86_64 {
  lir.addsdrr xmm0 = xmm0, xmm1
  mach.return implicit xmm0
}

// The first call leaves the upper halves clear.
// CHECK-LABEL: @calls
// CHECK:      lir.vzeroupper
// CHECK-NEXT: mach.call @g
// CHECK-NEXT: mach.return
mach.func @calls for x86_64 {
  lir.vmovupsymr mem<rdi>, ymm0
  mach.call @g
  mach.return
}

// CHECK-LABEL: @returns_wide
// CHECK-NOT: vzeroupper
mach.func @returns_wide for x86_64 {
  lir.vmovupsyrm ymm0 = mem<rdi>
  mach.return implicit ymm0
}
