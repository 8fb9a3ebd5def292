// RUN: ROUNDTRIP
// RUN: xdsl-opt %s -p cse,dce | filecheck %s --check-prefix=CLEAN

// LLVM's tables say which opcodes can go.
mach.func @cpu for x86_64 {
  %p = mach.copy rdi : gr64
  %sum = mach.generic "ADD64ri32" result = %p, 1, implicit_def dead eflags : gr64
  %same = mach.generic "ADD64ri32" result = %p, 1, implicit_def dead eflags : gr64
  %unused = mach.generic "MOV64rm" result = %p, 1, none, 0, none memory<"load (s64)"> : gr64
  %volatile = mach.generic "MOV64rm" result = %p, 1, none, 0, none memory<"volatile load (s64)"> : gr64
  %undescribed = mach.generic "MOV64rm" result = %p, 1, none, 0, none : gr64
  %float = mach.generic "CVTSI642SDrr" result = %p, implicit mxcsr : fr64
  %quiet = mach.generic "CVTSI642SDrr" [nofpexcept] result = %p, implicit mxcsr : fr64
  %future = mach.generic "ADD128rr" result = %p : gr64
  %head = mach.generic "NOT64r" result = %p : gr64
  %inside = mach.generic "NOT64r" [bundled] result = %p : gr64
  %sets = mach.generic "SUB64rr" result = %sum, %same, implicit_def eflags : gr64
  mach.exit "RET" 0
}

mach.func @branches for x86_64 {
  mach.branch "JCC_1" 4, implicit eflags, ^done, ^done
^done:
  mach.exit "RET" 0
}
// CHECK: mach.branch "JCC_1" 4, implicit eflags, ^done, ^done
// CHECK: mach.exit "RET" 0

// CLEAN:      %sum =
// CLEAN-NEXT: %volatile =
// CLEAN-NEXT: %undescribed =
// CLEAN-NEXT: %float =
// CLEAN-NEXT: %future =
// CLEAN-NEXT: %head =
// CLEAN-NEXT: %inside =
// CLEAN-NEXT: %sets = mach.generic "SUB64rr" result = %sum, %sum

// A vector instruction is the same as another only under the same `exec`.
mach.func @gpu for amdgcn {
  %one = mach.generic "V_MOV_B32_e32" result = 1, implicit exec : vgpr_32
  %same = mach.generic "V_MOV_B32_e32" result = 1, implicit exec : vgpr_32
  %old = mach.generic "S_OR_SAVEEXEC_B64" result = -1, implicit_def dead exec, implicit_def dead scc, implicit exec : sreg_64
  %wider = mach.generic "V_MOV_B32_e32" result = 1, implicit exec : vgpr_32
  mach.return implicit %one, implicit %same, implicit %wider
}
// CLEAN: %old =
// CLEAN: mach.return implicit %one, implicit %one, implicit %wider
