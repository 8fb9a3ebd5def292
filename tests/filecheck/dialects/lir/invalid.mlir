// RUN: xdsl-opt %s --split-input-file --verify-diagnostics --parsing-diagnostics | filecheck %s

// CHECK: field 3 of lir.lea64 must be a scale
mach.func @f for x86_64 {
  lir.lea64 rax = mem<rdi, rsi * 3>
  mach.return
}

// -----

// CHECK: field 2 of lir.lea64 must be a{{n?}} index
mach.func @f for x86_64 {
  lir.lea64 rax = mem<rdi, rsp * 1>
  mach.return
}

// -----

// CHECK: field 2 of lir.add64ri must be a{{n?}} imm32
mach.func @f for x86_64 {
  lir.add64ri rax = rax, 2147483648
  mach.return
}

// -----

// Only a branch can test two flags.
// CHECK: field 1 of lir.setcc must be a condition
mach.func @f for x86_64 {
  lir.setcc rax = "ne_or_p"
  mach.return
}

// -----

// CHECK: an address is a base, a scaled index and a displacement, in order
mach.func @f for x86_64 {
  lir.lea64 rax = mem<8, rdi>
  mach.return
}
