// RUN: ROUNDTRIP

// Three-address SSA form, with each shape of address.
mach.func @ssa for x86_64 frame<local 16 align 8> {
  %p = mach.copy rdi : gpr
  %i = mach.copy rsi : gpr
  %a = lir.mov32rm mem<%p, %i * 4, -16> : gpr
  %b = lir.add32rm %a, mem<slot<0>, 8> : gpr
  %c = lir.lea64 mem<%i * 8> : gpr
  lir.add32mi mem<@count + 4>, 1
  lir.cmp32rm %b, mem<%c>
  %d = lir.cmov32rr %a, %b, "l" : gpr
  lir.jcc "ne_or_p", ^done, ^done
^done:
  mach.return
}
// CHECK:      %a = lir.mov32rm mem<%p, %i * 4, -16> : gpr
// CHECK-NEXT: %b = lir.add32rm %a, mem<slot<0>, 8> : gpr
// CHECK-NEXT: %c = lir.lea64 mem<%i * 8> : gpr
// CHECK-NEXT: lir.add32mi mem<@count + 4>, 1
// CHECK-NEXT: lir.cmp32rm %b, mem<%c>
// CHECK-NEXT: %d = lir.cmov32rr %a, %b, "l" : gpr
// CHECK-NEXT: lir.jcc "ne_or_p", ^done, ^done

// Register form.
mach.func @registers for x86_64 {
  lir.shl64rc rax = rax, implicit rcx
  lir.addssrm xmm0 = xmm0, mem<rsp, rax * 1>
  mach.return
}
// CHECK:      lir.shl64rc rax = rax, implicit rcx
// CHECK-NEXT: lir.addssrm xmm0 = xmm0, mem<rsp, rax * 1>
