// RUN: xdsl-opt %s -p lir-stack-checks | filecheck %s

// CHECK-LABEL: @calls
// CHECK-NEXT: lir.cmp64rm rsp, mem<r15, 16>
// CHECK-NEXT: lir.leave_if "b", @ld_stack_overflow
mach.func @calls for x86_64 attributes {mach.convention = "java", mach.frame_size = 8} {
  lir.lea64 rsp = mem<rsp, -8>
  mach.call @calls, clobbers<java>
  mach.unreachable
}

// CHECK-LABEL: @large
// CHECK-NEXT: lir.lea64 r11 = mem<rsp, -5000>
// CHECK-NEXT: lir.cmp64rm r11, mem<r15, 16>
mach.func @large for x86_64 attributes {mach.convention = "java", mach.frame_size = 5000} {
  lir.lea64 rsp = mem<rsp, -5000>
  mach.unreachable
}

// The runtime's own routines fit in the room below the limit.
// CHECK-LABEL: @leaf
// CHECK-NOT:  lir.leave_if
mach.func @leaf for x86_64 attributes {mach.convention = "java", mach.frame_size = 8} {
  lir.lea64 rsp = mem<rsp, -8>
  mach.call @ld_throw_null, clobbers<preserving>
  mach.unreachable
}
