// RUN: xdsl-opt %s -t lir-asm --split-input-file --verify-diagnostics | filecheck %s

// Equality of floats takes two jumps, a jump to the next block none, and a constant is pooled.
// CHECK-LABEL: same:
// CHECK-NEXT: .cfi_startproc
// CHECK-NEXT: movss [[HALF:.Lsame.[0-9]+]](%rip), %xmm1
// CHECK-NEXT: ucomiss %xmm1, %xmm0
// CHECK-NEXT: jne [[NO:.Lsame.[0-9]+]]
// CHECK-NEXT: jnp [[YES:.Lsame.[0-9]+]]
// CHECK-NEXT: [[NO]]:
// CHECK-NEXT: movzbl -1(%rdi,%rsi,2), %eax
// CHECK-NEXT: [[YES]]:
// CHECK-NEXT: jmp *%rax
// CHECK:      [[HALF]]:
// CHECK-NEXT: .long 0x3f000000
mach.func @same for x86_64 attributes {mach.frame_size = 0} {
  lir.movssrk xmm1 = 1056964608
  lir.ucomissrr xmm0, xmm1
  lir.jcc "e_and_np", ^yes, ^no
^no:
  lir.movzx32_8rm rax = mem<rdi, rsi * 2, -1>
  mach.jump ^yes
^yes:
  mach.tail_call rax
}

// A check's slow path stands last, and passes its arguments as if at once.
// CHECK-LABEL: check:
// CHECK:      jae [[SLOW:.Lcheck.[0-9]+]]
// CHECK-NEXT: ret
// CHECK-NEXT: [[SLOW]]:
// CHECK-NEXT: movl %edi, %esi
// CHECK-NEXT: movl %eax, %edi
// CHECK-NEXT: call fail
// CHECK-NEXT: [[SITE:.Lcheck.[0-9]+]]:
// CHECK:      .Lcheck.table:
// CHECK-NEXT: .long .Lcheck.{{[0-9]+}},.Lcheck.{{[0-9]+}},0,{{[0-9]+}},1,[[SITE]],
mach.func @check for x86_64 attributes {mach.convention = "java", mach.frame_size = 0} {
  lir.cmp32rr rax, rdi
  lir.trap_if "ae", @fail, rax, rdi {lir.at = #hir.position<4 line 2 of "A.java" in "A.f()V">}
  mach.return
}

// CHECK-LABEL: crossed:
// CHECK:      movl 8(%rdi), %edi
// CHECK-NEXT: xchgl %esi, %edi
// CHECK-NEXT: call fail
mach.func @crossed for x86_64 attributes {mach.frame_size = 0} {
  lir.cmp32rm rsi, mem<rdi, 8>
  lir.trap_if_m "ae", @fail, rsi, mem<rdi, 8>
  mach.return
}

// -----

// CHECK: lir.shl32rr is not a finished instruction of x86-64
mach.func @pseudo for x86_64 attributes {mach.frame_size = 0} {
  lir.shl32rr rax = rax, rdx
  mach.return
}

// -----

// CHECK: lir.sub32rr overwrites its first source
mach.func @three_addresses for x86_64 attributes {mach.frame_size = 0} {
  lir.sub32rr rax = rdi, rsi
  mach.return
}

// -----

// CHECK: this safepoint has no GC map
mach.func @unmapped for x86_64 attributes {mach.convention = "java", mach.frame_size = 0} {
  lir.call_if "ne", @ld_yield
  mach.return
}
